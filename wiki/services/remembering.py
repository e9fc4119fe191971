"""`remember_rule`: what an agent may keep from a correction.

Its text comes from whatever a customer typed, so it never sets a rule's mode, priority, tier or scope.
"""

from dataclasses import dataclass
from typing import Any

from naturali.core.errors import Conflict, Invalid
from naturali.core.text import require_text, shorten
from naturali.turns.turn import Turn
from wiki.engine.spec import Scope, read_rule
from wiki.engine.strict import SpecError
from wiki.parsing.rules import parse_rule
from wiki.selectors.rules import agent_source, notes_of
from wiki.selectors.tools import project_tools
from wiki.services.rules import create_rule

MAX_LENGTH = 500
MAX_NOTES = 20  # for one customer and agent

TOOL_NAME = "remember_rule"
TOOL_DESCRIPTION = (
    "Remember a standing instruction that you learned from a correction, so that later turns follow it. "
    "It is for how to behave, not for facts."
)
TOOL_PARAMETERS = {
    "type": "object",
    "properties": {
        "text": {
            "type": "string",
            "maxLength": MAX_LENGTH,
            "description": 'One sentence, such as: When the user asks about prices, say "before tax".',
        }
    },
    "required": ["text"],
}


@dataclass(frozen=True, slots=True)
class Remembered:
    rule_id: str  # what is live now: the customer's note, or with `direct` the agent's rule. May be empty.
    proposal: dict[str, Any] | None  # fields of the wider rule, for the queue. None with `direct`.

    @property
    def message(self) -> str:
        """For the model."""
        if self.proposal is None:
            return "The rule applies to you from the next turn."
        proposed = "A person will decide whether it becomes a rule for everyone."
        if self.rule_id:
            return f"Noted as this customer's preference. It changes no policy. {proposed}"
        return proposed


def remember_rule(turn: Turn, text: str) -> Remembered:
    """Call it outside a transaction. The caller files the proposal."""
    agent, generation = turn.agent, turn.generation
    if agent is None or agent.rule_writing == "off":
        raise Invalid("This agent may not write rules.")
    text = " ".join(require_text(text, field="text", limit=MAX_LENGTH).split())
    wider = _understand(turn.project_id, text) | {"scope": Scope(agent.id).to_json()}
    if agent.rule_writing == "direct":
        return Remembered(_save(turn, wider), None)
    if not generation.end_user:
        return Remembered("", wider)
    customer = Scope(agent.id, tenant=generation.tenant, end_user=generation.end_user)
    return Remembered(_save_note(turn, text, customer), wider)


def _understand(project_id: str, text: str) -> dict[str, Any]:
    parsed = parse_rule(text, project_tools(project_id)).fields
    fields = {name: parsed[name] for name in ("trigger", "action", "check") if parsed.get(name)}
    try:
        read_rule(fields)
    except SpecError:
        return {"trigger": {"type": "always"}, "action": text}
    return fields


def _save_note(turn: Turn, text: str, scope: Scope) -> str:
    """The words as they are, on each of that customer's turns. Nothing is checked against them."""
    notes = notes_of(turn.project_id, scope.agent_id).filter(tenant=scope.tenant, end_user=scope.end_user)
    if notes.exclude(action=text).count() >= MAX_NOTES:
        raise Invalid(f"This customer already has {MAX_NOTES} preferences noted, which is the limit.")
    fields = {
        "title": shorten(text, 80),
        "trigger": {"type": "always"},
        "action": text,
        "scope": scope.to_json(),
        "priority": "low",
        "kind": "preference",
    }
    return _save(turn, fields)


def _save(turn: Turn, fields: dict[str, Any]) -> str:
    try:
        return create_rule(actor=turn.actor, fields=fields, source=agent_source(turn.actor.id)).id
    except Conflict as error:
        if error.code != "RULE_ALREADY_EXISTS":
            raise
        return str(error.meta["rule_id"])
