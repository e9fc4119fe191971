"""Writing the record, always in the transaction that lets the call through or takes its result."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import Q

from naturali.agents.models import Conversation
from naturali.core import sql
from naturali.turns.counting import digests
from naturali.turns.counting.amounts import kept_amount
from naturali.turns.masking import masker_of
from naturali.turns.models import CountedArgument, CountedCall, CountLock, Generation, Outcome, ToolCall


def lock_counts(turn: Generation, tool_name: str) -> None:
    """Until the transaction ends, no other counts this tool's calls. Take it before any approval's lock."""
    lock = CountLock(
        project_id=turn.project_id, tool=digests.of_tool(turn.project_id, turn.tenant, tool_name)
    )
    CountLock.objects.bulk_create(
        [lock], update_conflicts=True, unique_fields=["tool"], update_fields=["taken_at"]
    )


def count_call(attempt: ToolCall, made_at: datetime) -> None:
    turn, project_id = attempt.generation, attempt.project_id
    if turn.door_traits.is_rerun:
        return
    call = CountedCall(
        project_id=project_id,
        attempt=attempt,
        generation_id=turn.id,
        conversation_id=turn.conversation_id or "",
        tool=digests.of_tool(project_id, turn.tenant, attempt.name),
        end_user=digests.of_end_user(project_id, turn.tenant, turn.end_user),
        is_live=turn.is_live,
        failed=attempt.outcome == Outcome.FAILED,
        made_at=made_at,
    )
    sql.insert_numbered(call)
    arguments = attempt.final_arguments if isinstance(attempt.final_arguments, dict) else {}
    counted = (
        CountedArgument(
            project_id=project_id,
            call=call,
            name=digests.of_name(project_id, name),
            value=_digest_of_value(turn, call.tool, name, value),
            amount=kept_amount(name, value),
        )
        for name, value in arguments.items()
        if value is not None
    )
    sql.insert(*counted)


def _digest_of_value(turn: Generation, tool: str, name: str, value: Any) -> str:
    real = masker_of(turn).reveal(value)
    if real == value:
        return digests.of_value(tool, name, value)
    return digests.of_masked_value(turn.project_id, tool, name, real)


def count_towards_end_user(turn: Generation) -> None:
    """The calls that a turn made before it named them."""
    end_user = digests.of_end_user(turn.project_id, turn.tenant, turn.end_user)
    CountedCall.objects.filter(attempt__generation=turn).update(end_user=end_user)


def note_failure(attempt: ToolCall) -> None:
    CountedCall.objects.filter(attempt=attempt).update(failed=True)


def uncount_call(attempt: ToolCall) -> None:
    """It never left after all."""
    CountedCall.objects.filter(attempt=attempt).delete()


def uncount_turn(conversation_id: str, generation_id: str) -> None:
    """It has been deleted, and is about to be imported again."""
    CountedCall.objects.filter(conversation_id=conversation_id, generation_id=generation_id).delete()


def erase_end_user(
    *, project_id: str, end_user: str, tenant: str, limited_by: Collection[str], summed: Collection[str]
) -> None:
    """Their calls are nobody's now. Only the arguments that limits name stay, so no order is refunded twice."""
    conversations = Conversation.objects.filter(project_id=project_id, end_user=end_user, tenant=tenant)
    theirs = CountedCall.objects.filter(
        Q(end_user=digests.of_end_user(project_id, tenant, end_user))
        | Q(conversation_id__in=conversations.values("pk"))  # from before they gave their name
    )
    arguments = CountedArgument.objects.filter(call__in=theirs)
    not_summed = arguments.exclude(name__in=[digests.of_name(project_id, name) for name in summed])
    not_summed.exclude(name__in=[digests.of_name(project_id, name) for name in limited_by]).delete()
    not_summed.update(amount="")
    theirs.update(end_user="")
