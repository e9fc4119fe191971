"""What tool rules make of one call."""

from collections.abc import Iterable
from dataclasses import dataclass

from naturali.turns.facts import Call, TurnFacts
from wiki.engine import spec
from wiki.engine.checks import Outcome, check_call, condition_holds, covers_tool
from wiki.engine.conditions import Undecidable
from wiki.engine.spec import RuleSpec
from wiki.engine.wording import describe_condition

ALLOW, HOLD, BLOCK = "allow", "hold", "block"
_STRICTNESS = (ALLOW, HOLD, BLOCK)


@dataclass(frozen=True, slots=True)
class CallFiring:
    rule: RuleSpec
    matched: str
    outcome: Outcome | None  # None: the rule has no check on the call
    effect: str = ALLOW

    @property
    def reason(self) -> str:
        """Why the call was stopped, and what to do instead."""
        evidence = f"{self.outcome.evidence} " if self.outcome else ""
        return f"{evidence}Rule: {self.rule.action}"


def judge_call(rule: RuleSpec, call: Call, facts: TurnFacts) -> CallFiring | None:
    """None if the rule does not fire on this call."""
    trigger = rule.trigger
    if not isinstance(trigger, spec.ToolUse) or not covers_tool(trigger, call.name):
        return None
    matched, doubt = f"The agent called {call.name}", ""
    if trigger.when:
        try:
            if not condition_holds(trigger.when, call, facts):
                return None
            matched += f", and {describe_condition(trigger.when)}"
        except Undecidable as why:
            doubt = f"Whether {describe_condition(trigger.when)} could not be decided: {why}."
    outcome = _outcome(rule, call, facts)
    passed = outcome and outcome.passed  # such a call is fine whether or not the rule applies
    if doubt and not passed:
        outcome = Outcome(None, doubt)
    return CallFiring(rule, f"{matched}.", outcome, _effect(rule, outcome))


def strictest(firings: Iterable[CallFiring]) -> str:
    return max((firing.effect for firing in firings), key=_STRICTNESS.index, default=ALLOW)


def _outcome(rule: RuleSpec, call: Call, facts: TurnFacts) -> Outcome | None:
    if isinstance(rule.check, spec.CallCheck):
        return check_call(rule.check, call, facts)
    return check_call(spec.Never(), call, facts) if rule.mode == "block" else None


def _effect(rule: RuleSpec, outcome: Outcome | None) -> str:
    if not rule.gates or (outcome and outcome.passed):
        return ALLOW
    return BLOCK if rule.mode == "block" and outcome and outcome.passed is False else HOLD
