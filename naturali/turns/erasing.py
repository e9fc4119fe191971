"""Removing people's words from turns. Ids, decisions and counts stay."""

from django.db.models import Q, QuerySet

from naturali.agents.models import Conversation, Message
from naturali.core import clock
from naturali.turns.models import Generation, Step, ToolCall, Transcript
from naturali.turns.pipeline import fail_turn
from naturali.turns.turn import Turn


def mark_erased(turns: QuerySet[Generation]) -> int:
    """Comes first, so that work still under way on these turns writes nothing more. Returns their number."""
    for generation in turns.filter(status__in=Generation.OPEN):
        fail_turn(Turn(generation), "", finish_reason="erased")
    return turns.update(erased_at=clock.now())


def blank_end_user(*, project_id: str, end_user: str, tenant: str) -> None:
    theirs = Q(project_id=project_id, end_user=end_user, tenant=tenant)
    turns = Generation.objects.filter(theirs)
    conversations = Conversation.objects.filter(theirs | Q(pk__in=turns.values("conversation_id")))
    Message.objects.filter(conversation__in=conversations).update(content="")
    # Closed, because a later turn would inherit no owner and so write memories that everyone can recall.
    conversations.update(name="", end_user="", status=Conversation.Status.CLOSED)
    Transcript.objects.filter(generation__in=turns).update(input=[], output=[], instructions="", context="")
    Step.objects.filter(generation__in=turns).update(data={})
    ToolCall.objects.filter(generation__in=turns).update(
        arguments=None, edited_arguments=None, result=None, assistant_text="", reason=""
    )
    texts = dict.fromkeys(
        ["end_user", "user_text", "input_text", "output_text", "error", "idempotency_key"], ""
    )
    turns.update(**texts, metadata=None, prior_calls=[])
