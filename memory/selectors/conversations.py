"""The conversation that a turn or a caller is in: whose private memories it recalls, and what was said."""

from memory.topic import MAX_MESSAGES, Said
from naturali.agents.models import Conversation
from naturali.core import sql
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.turns.models import Generation


def conversation_of(generation: Generation) -> str:
    """The id of its conversation or, without one, of the first turn that it continues or replays."""
    origin = _origin(generation)
    return origin.conversation_id or origin.id


def stored_before(generation: Generation) -> list[Said]:
    """The last messages that its conversation held when it began, or when the turn that it replays did."""
    origin = _origin(generation)
    if origin.conversation_id is None:
        return []
    # A conversation can be given to another end user. What the first said must not enter the other's trace.
    statement = """
        SELECT role, content FROM agents_message
        WHERE CAST(project_id AS text) = %s AND conversation_id = %s AND created_at <= %s AND NOT EXISTS (
            SELECT 1 FROM turns_generation
            WHERE conversation_id = %s AND NOT (end_user IN ('', %s) AND tenant IN ('', %s))
        )
        ORDER BY position DESC LIMIT %s
    """
    its_messages = [origin.project_id, origin.conversation_id, sql.time(origin.created_at)]
    its_owner = [origin.conversation_id, origin.end_user, origin.tenant]
    newest_first = sql.fetch(statement, [*its_messages, *its_owner, MAX_MESSAGES])
    return [Said(role, text) for role, text in reversed(newest_first)]


def conversation_named(actor: Actor, reference: str) -> str:
    """Our id for a conversation that the caller may have named by its own."""
    if not reference:
        return ""
    named = visible(Conversation, actor).filter(external_id=reference)
    return named.values_list("pk", flat=True).first() or reference


def _origin(generation: Generation) -> Generation:
    while generation.conversation_id is None and generation.initiator:
        generation = generation.initiator
    return generation
