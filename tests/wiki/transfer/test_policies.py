"""Headings, lead-ins and reference text."""

import pytest

from tests.wiki.parsing.shop import NEVER, TOOLS, about, limited, on, tool
from tests.wiki.transfer.businesses import BANK, HOTEL, policy
from wiki.transfer.files import read_file

ALWAYS = {"type": "always"}
AGREES = {"type": "user_agrees"}


def rules(text, tools=TOOLS):
    return [candidate.fields for candidate in read_file("policy.md", text, tools).candidates]


def outline(text, tools):
    """The first words of each rule, with its trigger and its kind of check."""
    return [
        (" ".join(rule["action"].split()[:3]), rule["trigger"], (rule["check"] or {}).get("type"))
        for rule in rules(text, tools)
    ]


def test_a_hotels_manual():
    cancel = on("cancel_booking")
    assert outline(policy("hotel.md"), HOTEL) == [
        ("Greet the guest", ALWAYS, None),
        ("Before updating the", on("cancel_booking", "return_deposit", "move_guest"), "user_agrees"),
        ("Never blame the", ALWAYS, None),
        ("A deposit may", on("return_deposit"), None),
        ("The maximum amount", on("return_deposit", when="args.amount > 200"), "never"),
        ("To swap a", about("the user wants to swap a room"), None),
        ("Never move a", on("move_guest"), None),
        ("This action can", cancel, "at_most"),
        ("Confirm the dates", cancel, "user_agrees"),
        ("A booking can", cancel, "called_before"),
        ("If the stay", cancel, None),
        ("Apologise.", about("the guest is upset"), None),
        ("Mention the newsletter.", cancel, None),
        ("Dogs are welcome", about("Pets"), None),
        ("Keep a polite", ALWAYS, None),
        ("Escalate to the", ALWAYS, None),
    ]


def test_a_banks_plain_text():
    assert outline(policy("bank.txt"), BANK) == [
        ("Once the customer", on("transfer_funds"), "called_before"),
        ("Once the customer", ALWAYS, None),
        ("Under no circumstances", on("close_account"), "never"),
        ("Be understanding about", about("Fees"), None),
        ("You need a", on("waive_fee", when="args.amount > 50"), None),
        ("Waive at most", on("waive_fee"), "at_most"),
        ("Never waive more", on("waive_fee", when="args.amount > 500"), "never"),
        ("The following are", ALWAYS, None),
        ("Do not freeze", on("freeze_card"), "user_agrees"),
        ("Do not freeze", on("freeze_card"), None),
        ("Before you transfer", on("transfer_funds"), None),
        ("When a card", about("a card is reported stolen"), None),
    ]


@pytest.mark.parametrize(
    ("lead_in", "trigger"),
    [
        ("A deposit may be returned if any of these holds:", about("whether a deposit may be returned")),
        ("A deposit is refundable only when", about("whether a deposit is refundable")),
        ("An order can be cancelled in the following cases.", on("cancel_order")),
        ("Never refund unless:", on("issue_refund")),
        ("If any of the following is true, ask a manager:", ALWAYS),
        ("To swap a size you should:", about("the user wants to swap a size")),
        ("Steps to cancel an order:", on("cancel_order")),
        ("When a guest complains, offer one of these:", about("a guest complains")),
    ],
)
def test_a_lead_in_and_its_list_are_one_rule_with_no_check(lead_in, trigger):
    text = f"{lead_in}\n- The room was never used\n- Call update_address."
    (rule,) = rules(text)
    assert (rule["action"], rule["trigger"], rule["check"]) == (text, trigger, None)


@pytest.mark.parametrize(
    "lead_in",
    [
        "Follow these rules:",
        "Keep the following in mind:",
        "You must:",
        "Please read this carefully:",
        "Tone:",
    ],
)
def test_a_lead_in_that_only_points_leaves_each_item_a_rule(lead_in):
    assert [rule["trigger"] for rule in rules(f"{lead_in}\n- Be brief.\n- Use plain words.")] == [ALWAYS] * 2


@pytest.mark.parametrize(
    ("headings", "trigger"),
    [
        ("# Shop policy\n## Refunds", on("issue_refund")),
        ("## 3. Refund policy", on("issue_refund")),
        ("# Cancel order", on("cancel_order")),
        ("## Cancellations and refunds", on("cancel_order", "issue_refund")),
        ("## `update_address`", on("update_address")),
        ("## Refunds\n### Eligibility", on("issue_refund")),
        ("These rules apply to refunds:", on("issue_refund")),
        ("## Modify payment", about("Modify payment")),
        ("# Modify payment", about("Modify payment")),
        ("## Shipping\n### Abroad", about("Shipping: Abroad")),
        ("## Refunds\n## General", ALWAYS),
        ("# Acme Ltd", ALWAYS),
        ("# Refund agent policy", ALWAYS),
        ("## Rules", ALWAYS),
        ("## Talking to customers: tone", ALWAYS),
        ("## Talking to customers", ALWAYS),
        ("## Identity verification", ALWAYS),
        ("## Before anything else", ALWAYS),
    ],
)
def test_a_heading_limits_its_clauses(headings, trigger):
    (rule,) = rules(f"{headings}\n- The user must give a reason.")
    assert rule["trigger"] == trigger


@pytest.mark.parametrize(
    "above", ["## Prohibited actions", "## What not to do", "Forbidden:", "Rules on what not to do:"]
)
def test_what_is_forbidden_never_becomes_an_instruction_to_do_it(above):
    (rule,) = rules(f"{above}\n- Give legal advice.\n- Share a password.")
    assert rule["action"].startswith(above.lstrip("# "))
    assert rule["trigger"] == ALWAYS


def test_a_whole_sentence_before_a_list_is_no_lead_in():
    assert len(rules("Refunds over $200 need a manager\n- Be brief")) == 2


def test_a_heading_in_another_language_limits_nothing():
    assert rules("## Allgemeines\n- Sei immer höflich.")[0]["trigger"] == ALWAYS


@pytest.mark.parametrize(
    ("clause", "when", "check"),
    [
        ("Anything over $200 needs a manager.", "args.amount > 200", None),
        ("Never more than $500.", "args.amount > 500", NEVER),
        ("The maximum is $500.", "args.amount > 500", NEVER),
        ("Get the customer's consent.", None, AGREES),
        ("After the customer confirms, the money will be sent.", None, None),
        (
            "Call update_address.",
            None,
            {"type": "calls", "tools": ["update_address"], "within": "conversation"},
        ),
        ("Never make it up.", None, None),
        ("If the account is a trade account:\n  - 30 days\n  - no fee", None, None),
    ],
)
def test_a_clause_need_not_name_the_tool_that_its_heading_does(clause, when, check):
    (rule,) = rules(f"## Refunds\n- {clause}")
    assert (rule["trigger"], rule["check"]) == (on("issue_refund", when=when), check)


def test_under_a_heading_of_two_tools_a_clause_may_mean_one():
    found = rules("## Cancellations and refunds\n- Guests may cancel at any time.\n- Be kind.")
    assert [rule["trigger"] for rule in found] == [on("cancel_order"), on("cancel_order", "issue_refund")]


def test_a_heading_decides_between_tools_that_fit_alike():
    tools = [tool(f"update_order_{part}", order_id="string") for part in ("items", "address")]
    (rule,) = rules("## Update items\n- An order can only be changed once.", tools)
    assert (rule["trigger"], rule["check"]) == (on("update_order_items"), limited(1, "order_id"))


@pytest.mark.parametrize("mode", ["block", "approve"])
def test_a_files_mode_stops_no_call_that_only_a_heading_names(mode):
    (rule,) = rules(f"---\nmode: {mode}\n---\n## Refunds\n- Be kind.")
    assert rule["mode"] == "instruct"


@pytest.mark.parametrize(
    "text",
    [
        "Each user has a profile containing:\n\n- unique user id\n- email\n- list of cards",
        "There are three kinds of room:\n\n- single\n- double\n- suite",
        "## Order fields\n- id\n- status",
        "## Order\n- `order_id`: a number\n- `total`: must be positive",
        "- An order has:\n  - an id\n  - a status",
        "| Line | Meaning |\n|---|---|\n| Total | What we charged |",
    ],
)
def test_reference_text_is_a_note_and_no_rule(text):
    file = read_file("policy.md", text, TOOLS)
    (note,) = file.references
    assert file.candidates == []
    assert text.split()[-2] in note.body


def test_a_demand_among_the_fields_is_still_a_rule():
    text = "Each user has:\n- an id\n- an email\n- Never read the email aloud."
    assert [rule["action"] for rule in rules(text)] == ["Never read the email aloud."]


def test_a_scoped_file_offers_no_note_that_everyone_would_read():
    file = read_file("policy.md", "---\nscope: tenant acme\n---\nEach user has:\n- an id\n- an email", TOOLS)
    assert file.references == []
    assert "scope" in file.skipped[-1].reason
