"""Putting a draft together: the gate that the reason states, and the words for it."""

from collections.abc import Iterable
from typing import Any

from approvals.drafting.correction import Correction
from approvals.drafting.reasons import Reason
from approvals.drafting.wording import word_draft
from wiki.engine.spec import read_rule
from wiki.engine.strict import SpecError
from wiki.parsing.acts import Act
from wiki.parsing.reading import Parsed
from wiki.parsing.sentence_patterns import Gate
from wiki.parsing.tools import Tool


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
    title, action = word_draft(correction, gate)
    fields: dict[str, Any] = {
        "title": title,
        "trigger": Act([correction.tool_name]).trigger,
        "action": action,
        "check": None,
        "mode": "instruct",
    }
    if gate:
        fields["trigger"] = gate.act.trigger
    if gate and gate.demand:
        fields["check"] = gate.demand.check
        fields["mode"] = gate.demand.mode
    return Parsed(fields, _warnings(gate))


def _warnings(gate: Gate | None) -> list[str]:
    if gate is None:
        return ["This reason cannot be checked at the call, so the rule cannot stop one."]
    if gate.act.unchecked:
        return [f"“{gate.act.unchecked}” cannot be read from the call, so a person decides each such call."]
    return []
