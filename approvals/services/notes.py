"""A customer's note is in force while its proposal waits, and ends when a person turns those words down."""

from approvals.models import Approval
from approvals.rewordings import same_words
from naturali.core.actor import Actor
from wiki.selectors.rules import notes_of
from wiki.services.rules import update_rule


def withdraw_notes(actor: Actor, item: Approval) -> None:
    """Every customer's note of these words: all who said them while it waited share this one proposal."""
    if not (item.heard_words and item.agent_id):
        return
    notes = notes_of(item.project_id, item.agent_id).exclude(tier="core")
    for note_id, action in list(notes.values_list("pk", "action")):
        if same_words(action, item.heard_words):
            update_rule(actor=actor, rule_id=note_id, fields={"status": "inactive"})
