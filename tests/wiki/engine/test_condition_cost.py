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
        'args.items.all(x, args.ids.all(n, !args.text.contains("b")))',
        r'args.items.all(x, !x.sku.matches("(\\w{10}){10}" + x.sku))',
        '(args.text + args.text).matches("a[ab]{20000}c")',
        'args.items.all(x, args.items.all(y, filled(args, "text")))',
        "[args.text]" + '.map(x, x + x + "")' * 40 + ' == [""]',
        "[args.text]" + ".map(x, [x, x])" * 40 + " == [[]]",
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


@pytest.mark.parametrize(
    "cel",
    [
        'args.ids.all(id, id.matches("^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$"))',
        r'args.emails.all(to, to.matches(r"^[\w.+-]{1,64}@[\w-]+\.\w{2,24}$"))',
        r'!args.file.matches(r"\b\d{3}-\d{2}-\d{4}\b")',
        "!args.emails.exists(word, args.file.contains(word))",
        "args.emails.all(to, to in args.people)",
        'calls.all(c, c.result != null && c.result != {} && type(c.result) == map && "rows" in c.result)',
    ],
)
def test_hundreds_of_items_and_large_results_are_decided(cel):
    emails = [f"zoë{n}@example.com" for n in range(300)]
    args = {
        "ids": [f"{n:08}-aaaa-bbbb-cccc-0123456789ab" for n in range(300)],
        "emails": emails,
        "people": dict.fromkeys(emails, ITEMS[:5]),
        "file": "Some words. " * 85_000,
    }

    assert holds(cel, args, [PastCall("search", {}, {"rows": ITEMS * 6}, ok=True)] * 10)


@pytest.mark.parametrize(
    "cel",
    [
        'size(args.parcel) == 22 && args.parcel.trim().startsWith("94")',
        "size(args.parcels[0]) == 22 && args.parcels.all(each, size(each) == 22)",
        "has((args.parcel)) && 0 > -9223372036854775808 && [,] == []",
    ],
)
def test_long_numbers_and_rare_spellings_are_decided(cel):
    parcel = 9400111899223197428490

    assert holds(cel, {"parcel": parcel, "parcels": [parcel]})


@pytest.mark.parametrize(
    ("cel", "why"),
    [
        ('{1: "a"}[true] == "a"', "is missing"),
        ("args.total > 1 || args.text", "total is missing"),
        ('!args.text.matches("(" + "a")', "does not work"),
    ],
)
def test_what_cannot_be_decided_says_why(cel, why):
    with pytest.raises(Undecidable, match=why):
        holds(cel)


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
