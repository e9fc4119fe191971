import pytest

from naturali.turns.facts import Call, TurnFacts
from wiki.checks import CHECKS


def passes(cel, **args):
    check = CHECKS.read({"type": "expression", "cel": cel})
    return check.decide(Call("pay", args), TurnFacts()).passed


@pytest.mark.parametrize(
    ("cel", "args"),
    [
        ("args.a / args.b > 0.5", {"a": 90, "b": 100}),
        ("args.a / args.b > 0.5", {"a": "90", "b": "100"}),
        ("args.a / 100 > 50", {"a": 5099}),
        ("args.a * 100 / args.b >= 12.5", {"a": 1, "b": 8}),
        ("7 / 2 == 3.5 && -7 % 2 == -1 && 1 - -1 == 2 && 2 + 3 * 4 - 6 / 3 == 12 && 8 - 2 - 1 == 5", {}),
        ("args.a % 5 == 0 && args.b % 0.05 == 0", {"a": 10.0, "b": 1.15}),
        ("args.a + args.b == 0.3", {"a": 0.1, "b": 0.2}),
        ("args.a + args.b > 25", {"a": "10", "b": "20"}),
        ("(args.a / 3) * 3 == args.a", {"a": 100}),
        ("int(args.a * 100) == 1999 && int(7 / 2) == 3", {"a": 19.99}),
        (
            "sum(args.a.map(x, x.price * x.n)) == 3.3",
            {"a": [{"price": 1.1, "n": 1}, {"price": "1.1", "n": 2}]},
        ),
        ("max(args.a) == 100 && min(args.a) == 9 && sum([]) == 0", {"a": ["9", "100"]}),
        ("args.a[size(args.a) - 1] / 2 > 1 && args.a[args.i] == 1", {"a": [1, 3], "i": 0.0}),
        ("size(args.a) / 2 > 1 && args.a.size() * 1.5 == 4.5", {"a": [1, 2, 3]}),
        ("args.a in [1, 2] && args.b in args.c", {"a": 2.0, "b": "7", "c": [7]}),
        ("args.a != args.b && args.c * 1.5 == 3", {"a": 2**53, "b": 2**53 + 1, "c": 2}),
        ("args.a != args.b && args.a < args.b", {"a": 10**22, "b": 10**22 + 1}),
        ("args.a == 9007199254740993", {"a": "9007199254740993"}),
        ("args.a > args.b", {"a": "1000", "b": "200"}),
        ("args.a == args.b", {"a": "240.00", "b": 240}),
        ("args.a != args.b && args.a != args.c", {"a": "007", "b": "7", "c": 7}),
        ("args.a != args.b", {"a": True, "b": 1}),
        ('args.a + args.b == "0301"', {"a": "03", "b": "01"}),
        ("args.a < args.b", {"a": "2030-01-31", "b": "2030-02-01"}),
        ('args.a + "/2" == r"1/2" // a / b', {"a": "1"}),
        ('"k" in args && has(args.k) && !(args.k > 1) && {"x": 1 + 1}["x"] == 2', {"k": 1}),
        ("(args.a > 1 ? args.a / 2 : 0) == 1.5 && [1,] + [2] == [1.0, 2]", {"a": 3}),
        ("args.gone / 2 > 1 || args.a == null", {"a": None}),
        ("type(args.a) == string && 1e3 == 1000 && 1u + 1 == 2", {"a": "x"}),
        (
            'timestamp(args.a) - duration("1h") > timestamp("2030-01-01T00:00:00Z")',
            {"a": "2030-01-01T04:00:00+02:00"},
        ),
    ],
)
def test_json_has_one_kind_of_number(cel, args):
    assert passes(cel, **args) is True
    assert passes(f"!({cel}\n)", **args) is False


@pytest.mark.parametrize(
    ("cel", "args"),
    [
        ("args.a / args.b > 0.5", {"a": 1, "b": 0}),
        ("args.a / args.b > 0.5", {"a": 0.0, "b": 0.0}),
        ("args.a % args.b == 0", {"a": 1, "b": 0}),
        ("args.a * 2 > 5", {"a": "lots"}),
        ("args.a > args.b", {"a": "$900", "b": "100"}),
        ("args.a > args.b", {"a": None, "b": 1}),
        ("args.a > 5", {"a": float("nan")}),
    ],
)
def test_what_cannot_be_worked_out_is_undecided(cel, args):
    assert passes(cel, **args) is None


@pytest.mark.parametrize("status", ["In transit", "IN_TRANSIT", " in-transit "])
def test_any_case_sees_past_case_and_separators(status):
    assert passes('args.s.anyCase() == "in Transit"', s=status) is True
    assert passes('args.s.anyCase() != "in transit"', s=status) is False
    assert passes('args.s.anyCase() in ["Lost", "In Transit"]', s=status) is True
    assert passes('args.s == "in transit"', s=status) is False


def test_any_case_reads_any_script_and_only_text():
    assert passes('args.s.anyCase() == "expédié"', s="EXPÉDIÉ") is True
    assert passes('args.s.anyCase() != "shipped"', s=["shipped"]) is None
