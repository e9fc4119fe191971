"""A caller may say who the customer is only after a turn has begun, as when its first call identifies them."""

from naturali.agents.models import Conversation
from naturali.turns.counting.record import count_towards_end_user
from naturali.turns.models import Generation
from naturali.turns.turn import Turn


def name_end_user(turn: Turn, *, end_user: str, tenant: str) -> None:
    """For a locked turn. If it is nobody's yet it becomes theirs, for rules, limits, memory and erasing.

    It stays in its tenant, where the same name would be another person's.
    """
    generation = turn.generation
    if not end_user or generation.end_user or generation.erased_at or tenant not in ("", generation.tenant):
        return
    if generation.conversation_id and not _name_conversation(generation.conversation_id, end_user):
        return
    if Generation.objects.filter(pk=turn.id, end_user="").update(end_user=end_user):
        generation.end_user = end_user
        count_towards_end_user(generation)


def _name_conversation(conversation_id: str, end_user: str) -> bool:
    """False if it has become somebody else's."""
    free_or_theirs = Conversation.objects.filter(pk=conversation_id, end_user__in=["", end_user])
    return bool(free_or_theirs.update(end_user=end_user))
