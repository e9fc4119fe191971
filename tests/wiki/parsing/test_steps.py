import pytest

from tests.wiki.parsing.shop import tool, understood

IDENTITY = "Verify the customer's identity before changing their address."
ORDER = "Look the order up before cancelling it."
WRITES = [tool("update_address", customer_id="string"), tool("cancel_order", order_id="string")]


def read(text, *names):
    ids = [tool(name, **{"order_id" if "order" in name else "customer_id": "string"}) for name in names]
    return understood(text, [*WRITES, *ids])


@pytest.mark.parametrize(
    ("text", "tools", "meant"),
    [
        (IDENTITY, ["verify_identity", "get_customer_tier"], ["verify_identity"]),
        (IDENTITY, ["get_customer", "authenticate_user"], ["authenticate_user"]),
        (IDENTITY, ["get_customer", "verifyCustomer"], ["verifyCustomer"]),
        (IDENTITY, ["verify_address", "check_identity"], ["check_identity"]),
        (
            "Authenticate the user before changing their address.",
            ["find_user_id_by_email", "find_user_id_by_name_zip", "get_user_details"],
            ["find_user_id_by_email", "find_user_id_by_name_zip"],
        ),
        (
            "Look up the customer before changing their address.",
            ["verify_identity", "get_customer", "get_customer_tier"],
            ["get_customer"],
        ),
        (
            "Check the customer's tier before changing their address.",
            ["get_customer", "get_customer_tier"],
            ["get_customer_tier"],
        ),
        (ORDER, ["get_order_details", "get_order_invoice"], ["get_order_details"]),
        ("Only cancel an order if it is pending.", ["get_order", "get_order_invoice"], ["get_order"]),
    ],
)
def test_only_the_tool_that_takes_the_step_satisfies_it(text, tools, meant):
    assert read(text, *tools)["check"]["tools"] == meant


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        (IDENTITY, ["get_customer_tier"]),
        (IDENTITY, ["get_customer"]),
        ("Check the customer's age before changing their address.", ["get_customer"]),
        (ORDER, ["get_order_invoice"]),
        (ORDER, ["fetch_order", "get_order"]),
    ],
)
def test_a_doubtful_tool_is_asked_about_and_never_added(text, tools):
    rule = read(text, *tools)
    assert (rule["check"], rule["suggested"]) == (None, None)
    (question,) = [warning for warning in rule["warnings"] if warning.startswith("Which tool")]
    assert all(name in question for name in tools)


@pytest.mark.parametrize(
    ("text", "tools", "meant"),
    [
        ("Never refund without approval.", ["issue_refund", "refund_policy"], ["issue_refund"]),
        ("Changing the customer's address needs approval.", ["update_customer_tier"], ["update_address"]),
    ],
)
def test_a_tool_that_only_shares_a_word_is_not_the_act(text, tools, meant):
    assert read(text, *tools)["trigger"]["tools"] == meant


@pytest.mark.parametrize(
    ("who", "check"),
    [("patient", {"type": "user_agrees"}), ("guest", {"type": "user_agrees"}), ("supplier", None)],
)
def test_asking_somebody_is_not_looking_them_up(who, check):
    assert read(f"Confirm with the {who} before cancelling.", f"get_{who}")["check"] == check


@pytest.mark.parametrize(
    ("line", "left_out"),
    [
        ("lookup_order was called first and the user has just agreed", "the user has just agreed"),
        ("at most once per order_id and the user has agreed", "at most once per order_id"),
        ("get_customer and lookup_order was called first", "get_customer"),
    ],
)
def test_a_check_line_with_two_demands_names_the_one_that_is_not_checked(line, left_out):
    rule = understood(f"Trigger: before calling issue_refund\nAction: Take care.\nCheck: {line}")
    assert rule["warnings"] == [
        f"A rule has one check, so “{left_out}” is not checked. Give it a rule of its own."
    ]
