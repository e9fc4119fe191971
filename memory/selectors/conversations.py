"""Which conversation's private memories a turn or a caller may recall."""

from naturali.agents.models import Conversation
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.turns.models import Generation


def conversation_of(generation: Generation) -> str:
    """The id of its conversation or, without one, of the first turn that it continues or replays."""
    while generation.conversation_id is None and generation.initiator:
        generation = generation.initiator
    return generation.conversation_id or generation.id


def conversation_named(actor: Actor, reference: str) -> str:
    """Our id for a conversation that the caller may have named by its own."""
    named = visible(Conversation, actor).filter(external_id=reference).exclude(external_id="")
    return named.values_list("pk", flat=True).first() or reference
