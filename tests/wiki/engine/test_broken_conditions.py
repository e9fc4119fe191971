import pytest

from naturali.turns.facts import Call, TurnFacts
from wiki.models import ProceduralRule
from wiki.runtime.rulesets import load_rules
from wiki.services.rules import create_rule, update_rule

ON_PAY = {"type": "tool", "tools": ["pay"]}


@pytest.mark.parametrize(
    ("cel", "cause"),
    [
        ('args.to.matches("(abc")', "unclosed group"),
        ('args.a > 1 && args.to.matches(r"(?=x)")', "look-around"),
        ('args.all.exists(x, x.matches("[a"))', "unclosed character class"),
        ('matches(args.to, "a")', "follows the text"),
        ('timestamp(args.at) > timestamp("2030-01-31")', "is not a time"),
        ('duration(args.wait) > duration("3d")', "no unit for days"),
        ('duration(args.wait) > duration("1h 30m")', "is not a duration"),
        ('timestamp(args.at).getHours("Europe/Paris") > 17', "no time zone"),
        ('args.n > int("ten")', "is not a whole number"),
    ],
)
def test_a_condition_that_can_never_run_is_refused_with_the_cause(api, cel, cause):
    in_trigger = {"trigger": ON_PAY | {"when": cel}}
    in_check = {"trigger": ON_PAY, "check": {"type": "expression", "cel": cel}}
    for fields in (in_trigger, in_check):
        reply = api.post("rules", fields | {"action": "Stop."}, expect=400)
        assert cause in reply["error"]["message"]


def test_a_sound_one_is_saved(api):
    when = (
        r'args.to.matches(r"(?i)^\p{L}+$") && args.to.matches(args.rule) && duration("1h30m") > duration("0")'
    )
    assert (
        api.post("rules", {"trigger": ON_PAY | {"when": when}, "action": "Stop."})["trigger"]["when"] == when
    )


def test_a_stored_one_holds_the_call_and_can_be_retired(actor):
    rule = create_rule(actor=actor, fields={"trigger": ON_PAY, "action": "Stop.", "mode": "block"})
    ProceduralRule.objects.update(trigger=rule.trigger | {"when": 'args.to.matches("(")'})

    (firing,) = load_rules(actor.project_id).judge_call(Call("pay", {"to": "x"}), TurnFacts())
    assert firing.effect == "hold"
    assert update_rule(actor=actor, rule_id=rule.id, fields={"status": "inactive"}).status == "inactive"
