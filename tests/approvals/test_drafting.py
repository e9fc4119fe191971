import pytest

from approvals.drafting import draft_rules
from naturali.embeddings import get_embedder
from naturali.turns.facts import Call, PastCall, TurnFacts
from tests.wiki.parsing.shop import NEVER, TOOLS, looked_up, on, per_order
from wiki.engine.spec import read_rule
from wiki.finding.correction import Correction
from wiki.finding.logs import Example, Logs

CALL = {"order_id": "A1", "amount": 240}
AGREED = {"type": "user_agrees"}


def drafted(reason, arguments=CALL, tools=TOOLS, history=(), edited_arguments=None):
    call = Example(Call("issue_refund", arguments, history=history), TurnFacts())
    drafts = draft_rules(Correction(reason, call, edited_arguments), Logs(tools, embedder=get_embedder()))
    return read_rule(drafts.best_first[0].fields).to_json()


def only_if(cel):
    return {"type": "expression", "cel": cel}


def lookup(status):
    return [PastCall("lookup_order", {"order_id": "A1"}, {"status": status, "total": 90}, ok=True)]


@pytest.mark.parametrize(
    ("reason", "when", "check", "mode"),
    [
        ("Refunds over $200 need a manager", "> 200", None, "approve"),
        ("anything above 200 euros has to go through a supervisor", "> 200", None, "approve"),
        ("at least 100 -> needs approval", ">= 100", None, "approve"),
        ("$200+ requires finance", ">= 200", None, "approve"),
        ("up to 50 is fine", "> 50", None, "approve"),
        ("Under $50 is ok, this is too much", ">= 50", None, "approve"),
        ("Over the $150 limit", "> 150", None, "approve"),
        ("our limit is 99.50", "> 99.5", None, "approve"),
        ("Don't refund over $100 on sale items", "> 100", None, "approve"),
        ("Needs approval", None, None, "approve"),
        ("Never do this without approval", None, None, "approve"),
        ("The kettle costs less than $100", ">= 100", None, "approve"),
        ("ask me first", None, None, "approve"),
        ("Never refund without a manager's approval.", None, None, "approve"),
        ("Never refund more than $100", "> 100", NEVER, "block"),
        ("Never approve refunds over $150", "> 150", NEVER, "block"),
        ("We can't go over two hundred, it's policy", "> 200", NEVER, "block"),
        ("never issue refunds", None, NEVER, "block"),
        ("look the order up first", None, looked_up(), "block"),
        ("You didn't check the order!", None, looked_up(), "block"),
        ("Please double-check the order status first", None, looked_up(), "block"),
        ("call lookup_order before refunding", None, looked_up(), "block"),
        ("Never refund without checking the order status", None, looked_up(), "block"),
        ("For anything over $50, look it up first", "> 50", looked_up(), "block"),
        ("check with the customer first", None, AGREED, "block"),
        ("The customer didn't confirm", None, AGREED, "block"),
    ],
)
def test_a_general_reason_drafts_its_check_and_mode(reason, when, check, mode):
    rule = drafted(reason)
    assert rule["trigger"] == on("issue_refund", when=when and f"args.amount {when}")
    assert (rule["check"], rule["mode"]) == (check, mode)
    assert reason in rule["action"]


@pytest.mark.parametrize(
    "reason",
    [
        "Past the 30-day window",
        "Bought more than 30 days ago",
        "We never refund shipping fees",
        "Ask for a photo of the damage first",
        "The customer asked for an exchange",
        "No receipt",
        "Never refund when args.amount >",
        "More than 3 refunds this month",
        "Don't refund, offer a replacement",
        "Don't give refunds, offer store credit instead",
        "Never do this",
        "We were charged twice",
        "Needs sign-off. We don't do more than $1,000 alone",
        "already refunded",
        "We never approve refunds after 30 days",
        "Does not need approval, but it is the wrong order",
        "no",
        "Wrong order",
        "超过退货期限",
        "x" * 20_000,
    ],
    ids=lambda reason: reason[:30],
)
def test_any_other_reason_drafts_an_instruction_that_keeps_its_words(reason):
    rule = drafted(reason)
    assert (rule["trigger"], rule["check"], rule["mode"]) == (on("issue_refund"), None, "instruct")
    assert reason[:5000] in rule["action"]


def test_a_limit_in_thousands_is_read_from_a_second_sentence():
    rule = drafted("Needs sign-off. We don't do more than $1,000 alone", CALL | {"amount": 1200})
    assert (rule["trigger"]["when"], rule["mode"]) == ("args.amount > 1000", "approve")


@pytest.mark.parametrize("reason", ["already refunded", "Duplicate.", "only one refund per order"])
def test_a_repeat_drafts_a_limit_on_the_calls(reason):
    rule = drafted(reason, history=[PastCall("issue_refund", CALL, "done", ok=True)])
    assert (rule["check"], rule["mode"]) == (per_order(1), "block")


@pytest.mark.parametrize(
    ("reason", "status", "when", "check"),
    [
        ("It has already shipped", "shipped", 'records.order.status.anyCase() == "shipped"', NEVER),
        ("Already refunded", "refunded", 'records.order.status.anyCase() == "refunded"', NEVER),
        ("The order isn't delivered yet", "pending", 'records.order.status.anyCase() == "pending"', NEVER),
        (
            "Order hasn't shipped yet, cancel it instead",
            "pending",
            'records.order.status.anyCase() == "pending"',
            NEVER,
        ),
        ("Only delivered orders", "pending", None, only_if('records.order.status.anyCase() == "delivered"')),
        ("That is more than the order total", "paid", None, only_if("args.amount <= records.order.total")),
    ],
)
def test_a_reason_about_the_looked_up_order_checks_that_record(reason, status, when, check):
    rule = drafted(reason, history=lookup(status))
    assert (rule["trigger"]["when"], rule["check"], rule["mode"]) == (when, check, "block")


def test_tools_known_only_from_the_calls_are_resolved():
    other_order = [PastCall("lookup_order", {"order_id": "B2"}, {"status": "paid"}, ok=True)]
    rule = drafted("Over $50: look the order up first", tools=[], history=other_order)
    assert (rule["trigger"]["when"], rule["check"]) == ("args.amount > 50", looked_up())


def test_a_ban_on_a_value_of_the_call_is_narrowed_to_it():
    rule = drafted("Never refund to gift cards", CALL | {"to": "gift_card"}, tools=[])
    assert (rule["trigger"]["when"], rule["mode"]) == ('args.to.anyCase() == "gift_card"', "block")


def test_an_amount_edited_down_becomes_the_limit():
    rule = drafted("", edited_arguments=CALL | {"amount": 30})
    assert (rule["trigger"]["when"], rule["mode"]) == ("args.amount > 30", "approve")
    assert "amount from 240 to 30" in rule["action"]


def test_an_edited_amount_in_cents_stays_in_cents():
    rule = drafted("", {"amount_cents": 24000}, tools=[], edited_arguments={"amount_cents": 3000})
    assert rule["trigger"]["when"] == "args.amount_cents > 3000"


def test_an_edit_for_this_case_only_instructs_and_repeats_no_customer_details():
    rule = drafted("They gave another order", edited_arguments=CALL | {"order_id": "B2"})
    assert rule["mode"] == "instruct"
    assert rule["action"].startswith("Check the order ID before you issue a refund.")
    assert "B2" not in rule["action"]


@pytest.mark.parametrize(
    ("reason", "title", "action"),
    [
        (
            "Past the 30-day window",
            "Do not issue a refund: Past the 30-day window",
            "Do not issue a refund when this applies: “Past the 30-day window”",
        ),
        ("No refunds on sale items", "No refunds on sale items", "No refunds on sale items"),
        (
            "Ask for a photo first",
            "Before you issue a refund: Ask for a photo first",
            "Ask for a photo first",
        ),
        (
            "Up to 50 is fine",
            "If amount is over 50, you need a person's approval to issue a refund",
            "If amount is over 50, you need a person's approval to issue a refund. "
            "A reviewer said: “Up to 50 is fine”",
        ),
    ],
)
def test_a_draft_says_what_to_do_to_someone_who_never_saw_the_call(reason, title, action):
    rule = drafted(reason)

    assert (rule["title"], rule["action"]) == (title, action)
