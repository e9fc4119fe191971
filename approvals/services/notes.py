"""A customer's note is in force while its proposal waits, and ends when a person turns those words down."""

from approvals.models import Approval
from approvals.rewordings import same_words
from naturali.core.actor import Actor
from wiki.selectors.rules import notes_of
from wiki.services.rules import update_rule

HEARD = "The agent took this from a conversation, so the words may be a customer's: "


def explain_proposal(words: str) -> str:
    return f"{HEARD}“{words}”"


def heard_words(item: Approval) -> str:
    """What the agent asked to remember. Empty for any other item."""
    return item.reasoning.removeprefix(HEARD)[1:-1] if item.reasoning.startswith(HEARD) else ""


def withdraw_notes(actor: Actor, item: Approval) -> None:
    """Every customer's note of these words: all who said them while it waited share this one proposal."""
    if not (item.is_proposal and item.agent_id and (words := heard_words(item))):
        return
    notes = notes_of(item.project_id, item.agent_id).exclude(tier="core")
    for note_id, action in list(notes.values_list("pk", "action")):
        if same_words(action, words):
            update_rule(actor=actor, rule_id=note_id, fields={"status": "inactive"})
