import pytest

from naturali.turns.facts import Call, PastCall, TurnFacts
from wiki.checks import CHECKS
from wiki.engine.gate import judge_call
from wiki.engine.spec import read_rule
from wiki.kinds.check import FinishedTurn

LOOK_FIRST = {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]}
ONLY_PENDING = LOOK_FIRST | {"result": 'result.status == "pending"'}
ONCE = {"type": "at_most", "count": 1, "per": ["order_id"]}
ORDER_A = {"order_id": "A"}


def effect(check=None, *, args=ORDER_A, history=(), message="", mode="block", schema=None, **trigger):
    """What a rule does to a refund call, or None if it does not fire."""
    trigger = {"type": "tool", "tools": ["issue_refund"]} | trigger
    rule = read_rule({"trigger": trigger, "action": "Take care.", "check": check, "mode": mode})
    firing = judge_call(rule, Call("issue_refund", args, history=history, schema=schema), TurnFacts(message))
    return firing and firing.effect


def lookup(order="A", status="pending", **more):
    return PastCall("lookup_order", {"order_id": order}, {"status": status}, **{"ok": True} | more)


@pytest.mark.parametrize(
    ("check", "history", "expected"),
    [
        (LOOK_FIRST, [lookup()], "allow"),
        (LOOK_FIRST, [], "block"),
        (LOOK_FIRST, [lookup("B")], "block"),
        (LOOK_FIRST, [lookup(ok=False)], "block"),
        (LOOK_FIRST, [lookup(ok=None, settled=False)], "block"),
        (LOOK_FIRST | {"must_succeed": False}, [lookup(ok=False)], "allow"),
        (
            LOOK_FIRST | {"same_args": {"order_id": "id"}},
            [PastCall("lookup_order", {"id": "A"}, ok=True)],
            "allow",
        ),
        (LOOK_FIRST | {"same_args": ["customer"]}, [lookup()], "block"),
        (ONLY_PENDING, [lookup()], "allow"),
        (ONLY_PENDING, [lookup(), lookup(status="delivered")], "block"),
        (ONLY_PENDING, [PastCall("lookup_order", ORDER_A, "plain text", ok=True)], "hold"),
        (ONCE, [PastCall("issue_refund", ORDER_A, ok=True)], "block"),
        (ONCE, [PastCall("issue_refund", ORDER_A, settled=False)], "block"),
        (ONCE, [PastCall("issue_refund", ORDER_A, ok=False)], "allow"),
        (ONCE | {"count_failed": True}, [PastCall("issue_refund", ORDER_A, ok=False)], "block"),
        (ONCE, [PastCall("issue_refund", {"order_id": "B"}, ok=True), lookup()], "allow"),
        (
            {"type": "expression", "cel": "calls.exists(c, c.name == 'lookup_order' && c.ok)"},
            [lookup()],
            "allow",
        ),
        ({"type": "never"}, [], "block"),
        (None, [], "block"),
    ],
)
def test_a_call_is_judged_by_what_came_before(check, history, expected):
    assert effect(check, history=history) == expected


def test_an_order_number_is_the_same_quoted_or_not():
    assert effect(LOOK_FIRST, args={"order_id": 1001}, history=[lookup("1001")]) == "allow"
    assert effect(LOOK_FIRST, args={"order_id": "7"}, history=[lookup("007")]) == "block"


def test_the_user_must_have_just_agreed():
    agreed = {"type": "user_says", "phrases": ["yes"]}
    assert [effect(agreed, message=text) for text in ("YES!", "yesterday")] == ["allow", "block"]


@pytest.mark.parametrize(
    "when", ["args.amount > 200", "args.amount * 2 > 400", "args.amount in [240, 240.5]"]
)
@pytest.mark.parametrize("amount", [240, 240.5, "240"])
def test_a_number_is_compared_however_it_was_sent(when, amount):
    schema = {"properties": {"amount": {"type": ["number", "null"]}}}
    assert effect(when=when, args={"amount": amount}, schema=schema) == "block"
    assert effect(when=when, args={"amount": "20"}, schema=schema) is None


@pytest.mark.parametrize(
    ("when", "value"), [("args.x == 240", "240"), ("args.x == '240'", 240), ("args.x == true", "true")]
)
def test_without_a_schema_the_condition_gives_the_type(when, value):
    assert effect(when=when, args={"x": value}) == "block"


@pytest.mark.parametrize("mode", ["approve", "block"])
@pytest.mark.parametrize(
    "args", [{}, None, {"amount": None}, {"amount": "lots"}, {"amount": "NaN"}, {"amount": [9]}]
)
def test_a_call_that_cannot_be_judged_waits_for_a_person(mode, args):
    assert effect(when="args.amount > 200", args=args, mode=mode) == "hold"


@pytest.mark.parametrize("mode", ["observe", "instruct"])
def test_other_modes_never_stop_a_call(mode):
    assert effect({"type": "never"}, mode=mode) == "allow"
    assert effect(when="args.amount > 200", args=None, mode=mode) == "allow"


def test_size_counts_characters():
    assert effect({"type": "expression", "cel": "size(args.name) == 3"}, args={"name": "Zoë"}) == "allow"


def test_patterns_and_exceptions_pick_the_tools():
    assert effect(tools=["*_refund"]) == "block"
    assert effect(tools=["i*e*d"]) == "block"
    assert effect(tools=["issue.refund", "issue", "*_ref"]) is None
    assert effect(tools=["*"], except_tools=["issue_*"]) is None


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ({"type": "says", "phrases": ["before tax"]}, "followed"),
        ({"type": "says", "phrases": ["sorry"]}, "ignored"),
        ({"type": "never_says", "phrases": ["tax"]}, "ignored"),
        ({"type": "never_says", "phrases": ["final"]}, "followed"),
        ({"type": "calls", "tools": ["lookup_*"]}, "followed"),
        ({"type": "calls", "tools": ["lookup_*"], "within": "turn"}, "ignored"),
    ],
)
def test_a_finished_turn_is_judged(check, verdict):
    turn = FinishedTurn(TurnFacts(), "It is $20 Before Taxes.", [lookup()])
    assert CHECKS.read(check).decide(turn).verdict == verdict


@pytest.mark.parametrize(
    ("cel", "failed"),
    [
        ('parallel_calls <= 1 && assistant_text.trim() == ""', "the text sent with the call is empty"),
        ('args.note == "a && b" && parallel_calls <= 1', 'note is "a && b"'),
        ("args.absent > 1 && args.amount > 9", "amount is over 9"),
        ("args.amount > 9 || args.amount < 1", "amount is over 9 or amount is under 1"),
    ],
)
def test_the_evidence_names_the_part_of_a_condition_that_failed(cel, failed):
    call = Call("issue_refund", {"amount": 5, "note": "c"}, assistant_text="One moment.")
    outcome = CHECKS.read({"type": "expression", "cel": cel}).decide(call, TurnFacts(""))
    assert not outcome.passed
    assert outcome.evidence == f"The rule requires that {failed}, and that was not so."
