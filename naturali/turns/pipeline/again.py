"""Completing a past turn once more, when a later log shows that it went on."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from naturali.turns.masking import mask_messages
from naturali.turns.messages import Message, written_calls
from naturali.turns.models import CountedCall, Generation, ToolCall
from naturali.turns.pipeline.finish import complete_turn
from naturali.turns.stages import all_stages
from naturali.turns.turn import Turn


@transaction.atomic
def complete_again(turn: Turn, output: Sequence[Message], *, occurred_at: datetime) -> None:
    """`output` is all that the turn added. It keeps its id, and so what people have said about it."""
    turn.lock()
    generation = turn.generation
    generation.status, generation.occurred_at = Generation.Status.IN_PROGRESS, occurred_at
    earlier_reply, generation.reply_message = generation.reply_message, None
    generation.save(update_fields=["status", "occurred_at", "reply_message"])
    CountedCall.objects.filter(attempt__generation=generation).update(made_at=occurred_at)
    generation.steps.filter(kind="turns.reply").delete()
    _take_call_ids(turn, mask_messages(turn.masker, output))
    for stage in all_stages():
        stage.reopen(turn)
    complete_turn(turn, output)
    if earlier_reply:
        position = earlier_reply.position
        earlier_reply.delete()
        if reply := generation.reply_message:
            reply.position = position
            reply.save(update_fields=["position"])


def _take_call_ids(turn: Turn, output: Sequence[Message]) -> None:
    """Two logs of one turn may number its calls differently."""
    requests = iter(call.request for call in written_calls(output))
    for attempt in turn.attempts:
        made = [attempt.name, attempt.arguments]
        same = (each.id for each in requests if turn.masker.same([each.name, each.arguments], made))
        attempt.call_id = next(same, attempt.call_id)
    ToolCall.objects.bulk_update(turn.attempts, ["call_id"])
