"""How a replay differs from the turn that it replays."""

from collections.abc import Iterator
from dataclasses import dataclass

from naturali.traces.selectors.trace import Trace
from naturali.turns.models import Decision, ToolCall
from wiki.models import Firing, ProceduralRule

# Whether the caller asked first, and who ran the tool, is not a change in what the rules allow.
_OUTCOMES: dict[str, str] = {Decision.BLOCK: "blocked", Decision.HOLD: "held for approval"}
_TONES = {"allowed": "ok", "blocked": "danger", "held for approval": "warn"}


@dataclass(frozen=True)
class Change:
    text: str
    tone: str = "accent"
    rule: ProceduralRule | None = None
    tool: str = ""


def compare(before: Trace, after: Trace) -> list[Change]:
    return [*_edits(before, after), *_rule_changes(before, after), *_call_changes(before, after)]


def _edits(before: Trace, after: Trace) -> Iterator[Change]:
    def script(trace: Trace) -> dict[str, object]:
        calls = [(call.name, call.arguments) for call in trace.calls.values()]
        turn = trace.generation
        return {"message": turn.user_text.split(), "tool calls": calls, "reply": turn.output_text.split()}

    old = script(before)
    if edited := [name for name, value in script(after).items() if value != old[name]]:
        yield Change(f"Edited for this replay: the {' and the '.join(edited)}.", "neutral")


def _by_rule(trace: Trace) -> dict[str, Firing]:
    """Each rule's worst firing: a trace lists ignored ones first."""
    return {firing.rule_id: firing for firing in reversed(trace.firings)}


def _rule_changes(before: Trace, after: Trace) -> Iterator[Change]:
    old = _by_rule(before)
    for rule_id, firing in reversed(_by_rule(after).items()):
        if text := _rule_change(old.pop(rule_id, None), firing):
            tone = "danger" if firing.verdict == "ignored" else "accent"
            yield Change(text, tone, rule=firing.rule)
    for firing in old.values():
        yield Change("no longer fires.", "neutral", rule=firing.rule)


def _rule_change(old: Firing | None, new: Firing) -> str:
    checked = new.decided_by == Firing.Decider.CHECK  # a replay asks no judge, so it says nothing otherwise
    if old is None:
        return f"fires now, and is {new.verdict}." if checked else "fires now."
    if bool(old.overridden_by_id) != bool(new.overridden_by_id):
        return "is overridden now." if new.overridden_by_id else "is no longer overridden."
    if checked and new.verdict != old.verdict:
        return f"is {new.verdict} now; it was {old.verdict or 'unchecked'}."
    if new.rule_version != old.rule_version:
        return f"fires as version {new.rule_version} now; it was version {old.rule_version}."
    return ""


def _call_changes(before: Trace, after: Trace) -> Iterator[Change]:
    unmatched = list(before.calls.values())
    for call in after.calls.values():
        old = _take_same_call(unmatched, call)
        outcome = _outcome(call)
        if old is None and outcome != "allowed":
            yield Change(f"would be {outcome}.", _TONES[outcome], tool=call.name)
        elif old is not None and outcome != _outcome(old):
            yield Change(f"would be {outcome}; it was {_outcome(old)}.", _TONES[outcome], tool=call.name)


def _take_same_call(calls: list[ToolCall], wanted: ToolCall) -> ToolCall | None:
    """It leaves the list, as a model may use one id twice."""
    for call in calls:
        if (call.call_id, call.name) == (wanted.call_id, wanted.name):
            calls.remove(call)
            return call
    return None


def _outcome(call: ToolCall) -> str:
    return _OUTCOMES.get(call.decision, "allowed")
