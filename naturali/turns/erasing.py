"""Removing people's words from turns. Ids, decisions and counts stay."""

from django.db.models import Q, QuerySet

from naturali.agents.models import Conversation, Message
from naturali.agents.services.conversations import erased_reference
from naturali.core import clock
from naturali.masking.models import NOTHING_KEPT
from naturali.turns.doors import DOORS_THAT_MINT_CALL_IDS
from naturali.turns.erasing_parts import blank_parts
from naturali.turns.models import ERASED, Generation, Step, ToolCall
from naturali.turns.pipeline import fail_turn
from naturali.turns.turn import Turn


def conversations_of(*, project_id: str, end_user: str, tenant: str) -> QuerySet[Conversation]:
    theirs = Q(project_id=project_id, end_user=end_user, tenant=tenant)
    turns = Generation.objects.filter(theirs)
    return Conversation.objects.filter(theirs | Q(pk__in=turns.values("conversation_id")))


def lock_conversations(*, project_id: str, end_user: str, tenant: str) -> None:
    """Before anything else, as a turn does. In another order the two could wait for each other."""
    theirs = conversations_of(project_id=project_id, end_user=end_user, tenant=tenant)
    list(theirs.order_by("pk").select_for_update(no_key=True).values("pk"))


def claim_unnamed_turns(*, project_id: str, end_user: str, tenant: str) -> None:
    """What they said in a conversation before it named them is theirs too, and so are its replays and readings."""
    owner = {"end_user": end_user, "tenant": tenant}
    unnamed = Generation.objects.filter(project_id=project_id, end_user="")
    unnamed.filter(conversation__in=conversations_of(project_id=project_id, **owner)).update(**owner)
    followers = unnamed.filter(initiator__in=Generation.objects.filter(project_id=project_id, **owner))
    while followers.exists():  # a replay may have been replayed in turn
        followers.update(**owner)


def mark_erased(turns: QuerySet[Generation]) -> int:
    """Comes first, so that work still under way on these turns writes nothing more. Returns their number."""
    for generation in turns.filter(status__in=Generation.OPEN):
        fail_turn(Turn(generation), "", finish_reason=ERASED)
    # One that is open now has just begun. It comes after the erasure, and stays theirs.
    return turns.exclude(status__in=Generation.OPEN).update(erased_at=clock.now())


def blank_end_user(*, project_id: str, end_user: str, tenant: str) -> None:
    """Only the turns that are marked: one that began since must keep its owner, or nothing could erase its text."""
    theirs = Generation.objects.filter(project_id=project_id, end_user=end_user, tenant=tenant)
    turns = theirs.exclude(erased_at=None)
    conversations = conversations_of(project_id=project_id, end_user=end_user, tenant=tenant)
    for id, reference in conversations.exclude(external_id="").values_list("pk", "external_id"):
        Conversation.objects.filter(pk=id).update(external_id=erased_reference(project_id, reference))
    Message.objects.filter(conversation__in=conversations).update(content="")
    # Closed, because a later turn would inherit no owner and so could never be erased.
    conversations.update(
        name="", end_user="", is_importing=False, status=Conversation.Status.CLOSED, **NOTHING_KEPT
    )
    blank_parts(project_id, turns)
    Step.objects.filter(generation__in=turns).update(data={})
    ToolCall.objects.filter(generation__in=turns).update(
        arguments=None, edited_arguments=None, result=None, assistant_text="", reason=""
    )
    _digest_call_ids(project_id, turns)
    turns.update(
        end_user="",
        user_text="",
        input_text="",
        output_text="",
        error="",
        idempotency_key="",
        request_hash="",
        thread_key="",
        metadata=None,
        trace_context=None,
        events=[],
        **NOTHING_KEPT,
    )


def _digest_call_ids(project_id: str, turns: QuerySet[Generation]) -> None:
    """Those that the model or the caller chose. A late result still finds its call."""
    with_their_ids = turns.exclude(door__in=DOORS_THAT_MINT_CALL_IDS)
    calls = list(ToolCall.objects.filter(generation__in=with_their_ids).only("call_id"))
    for call in calls:
        call.call_id = erased_reference(project_id, call.call_id)
    ToolCall.objects.bulk_update(calls, ["call_id"], batch_size=500)
