import pytest

from naturali.core.on_demand import Later
from naturali.turns.facts import Call, PastCall, TurnFacts
from wiki.engine.calls import condition_holds
from wiki.engine.conditions import Undecidable
from wiki.engine.gate import HOLD, judge_call
from wiki.engine.spec import read_rule

ITEMS = [{"id": n, "sku": f"ABC-{n}", "price": 2.5, "currency": "usd"} for n in range(3000)]
ARGS = {"items": ITEMS, "ids": list(range(3000)), "text": "a" * 20_000}
NO_REPEATS = "args.items.all(x, args.items.filter(y, y.id == x.id).size() == 1)"


def holds(cel, args=ARGS, history=()):
    return condition_holds(cel, Call("order", args, history=history), TurnFacts())


def test_a_loop_within_a_loop_over_a_long_list_holds_the_call_and_says_why():
    rule = read_rule(
        {
            "action": "Order each item once.",
            "mode": "block",
            "trigger": {"type": "tool", "tools": ["order"]},
            "check": {"type": "expression", "cel": NO_REPEATS},
        }
    )

    firing = judge_call(rule, Call("order", ARGS), TurnFacts())

    assert (firing.effect, firing.outcome.passed) == (HOLD, None)
    assert "more than 1,000,000 steps" in firing.reason
    assert holds(NO_REPEATS, {"items": ITEMS[:100]})


@pytest.mark.parametrize(
    "cel",
    [
        'args.text.replace("", args.text) == "" || true',
        'args.text.split("").join(args.text) == ""',
        'args.items.all(x, !args.text.contains("b"))',
        r'args.items.all(x, !x.sku.matches("(\\w{10}){10}"))',
        "[args.text]" + '.map(x, x + x + "")' * 40 + ' == [""]',
        "[args.text]" + ".map(x, [x, x])" * 40 + " == []",
    ],
)
def test_texts_patterns_and_values_that_grow_count_too(cel):
    with pytest.raises(Undecidable, match="steps"):
        holds(cel)


@pytest.mark.parametrize(
    "cel",
    [
        "args.items.filter(x, x.price > 1).size() == size(args.items)",
        "args.items.all(x, x.currency == args.items[0].currency && size(args.items) > 1)",
        'sum(args.items.map(x, x.price * 2)) == 15000 && sum(each(args.items, "price")) == 7500',
        'allAmong(each(args.items, "id"), args.ids) && !includes(args.ids, args.ids.map(n, n + 0.5))',
        r'args.items.all(x, x.sku.matches("^[A-Z]{3}-\\d+$"))',
    ],
)
def test_ordinary_conditions_on_a_long_list_are_decided(cel):
    assert holds(cel)


def test_a_map_is_gone_through_in_one_order_however_it_was_stored():
    for keys in ("ab", "ba"):
        assert holds('args.m.map(k, k) == ["a", "b"]', {"m": dict.fromkeys(keys)})


def test_a_result_is_read_only_when_the_condition_comes_to_it():
    read = []

    def made(name):
        return PastCall(name, {}, Later(lambda: read.append(name) or {"paid": True}), ok=True)

    history = [made("search"), made("get_order"), made("search")]

    assert holds('!calls.exists(c, c.name == "delete") && size(each(calls, "ok")) == 3', history=history)
    assert read == []
    assert holds('calls.exists(c, c.name == "get_order" && c.result.paid)', history=history)
    assert read == ["get_order"]
