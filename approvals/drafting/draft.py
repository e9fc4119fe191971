"""Putting a draft together: the gate that the reason states, and words for the agent."""

from collections.abc import Iterable

from approvals.drafting.correction import Correction
from approvals.drafting.reasons import Reason
from naturali.core.text import shorten
from wiki.engine.spec import SpecError, read_rule
from wiki.parsing import Parsed, Tool
from wiki.parsing.acts import Act
from wiki.parsing.forms import Gate
from wiki.parsing.quoting import has
from wiki.parsing.words import IMPERATIVE, NEVER, sentence, title_for, words

_LONGEST_REASON = 8000  # leaves room for our own words within an action's limit
_GENERAL = rf"^(?:{IMPERATIVE}|{NEVER})|\b(?:always|never|must|needs?|requires?|only|first)\b"


def draft_rule(correction: Correction, tools: Iterable[Tool] = ()) -> Parsed:
    """Title, trigger, action, check and mode, always valid. Scope and space are the caller's to add.

    Unlike a parse, a draft may hold or block: the reviewer sees what it will do before saving it.
    """
    draft = _draft(correction, Reason(correction, correction.toolbox(tools)).gate())
    try:
        read_rule(draft.fields)
    except SpecError:  # such as a condition that the reviewer typed, with a slip in it
        return _draft(correction, None)
    return draft


def _draft(correction: Correction, gate: Gate | None) -> Parsed:
    act = gate.act if gate else Act([correction.tool_name])
    demand = gate.demand if gate else None
    fields = {
        "title": _title(correction, act),
        "trigger": act.trigger,
        "action": _action(correction, gate),
        "check": demand.check if demand else None,
        "mode": demand.mode if demand else "instruct",
    }
    return Parsed(fields, _warnings(gate))


def _title(correction: Correction, act: Act) -> str:
    tool = " ".join(words(correction.tool_name)).capitalize() or correction.tool_name
    reason = correction.reason.strip() or f"check the {' and '.join(correction.changes) or 'arguments'}"
    names_the_act = any(word.lower() in reason.lower() for word in words(correction.tool_name))
    return title_for(sentence(reason) if names_the_act or act.tools == ["*"] else f"{tool}: {reason}")


def _action(correction: Correction, gate: Gate | None) -> str:
    """The reviewer's own words, with what they leave unsaid for an agent that never saw the call."""
    reason = correction.reason.strip()[:_LONGEST_REASON]
    if has(_GENERAL, reason):
        return reason
    return " ".join(filter(None, [_lesson(gate), _what_happened(correction, reason)]))


def _lesson(gate: Gate | None) -> str:
    if not gate or not gate.demand:
        return "Make sure that the same objection does not apply."
    match gate.demand.check:
        case None:
            return "This needs a person's approval."
        case {"type": "at_most"}:
            return "Do not do this a second time."
        case {"type": "user_says"}:
            return "Get the customer's agreement first."
        case {"type": "called_before", "tools": tools}:
            return f"Call {' or '.join(tools)} first, and go ahead only if its result allows it."
    return "Do not do this."


def _what_happened(correction: Correction, reason: str) -> str:
    # Only numbers are repeated: other values may be one customer's details, and the rule reaches them all.
    changes = [
        f"{name} from {old} to {new}" if {type(old), type(new)} <= {int, float} else name
        for name, (old, new) in correction.changes.items()
    ]
    deed = f"changed {shorten(', '.join(changes), 300)} in" if changes else "rejected"
    return f"A reviewer {deed} an earlier call" + (f": “{reason}”" if reason else ".")


def _warnings(gate: Gate | None) -> list[str]:
    if gate is None:
        return ["This reason cannot be checked at the call, so the agent is told and nothing is stopped."]
    if gate.act.unchecked:
        return [f"“{gate.act.unchecked}” cannot be read from the call, so a person decides each such call."]
    return []
