"""One exchange of a recording as a turn, whether a file or a running agent's spans brought it."""

from naturali.agents.models import Agent, Conversation
from naturali.doors.imports.exchanges import Exchange
from naturali.doors.imports.recording import Recording
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.gaps import CAPTURE_STATUS, Gap, gap_named
from naturali.turns.messages import Message
from naturali.turns.models import Generation, ToolCall
from naturali.turns.series import Series
from naturali.turns.turn import Turn


def request_for(
    recording: Recording,
    exchange: Exchange,
    agent: Agent,
    conversation: Conversation | None,
    door: Door,
    series: Series,
) -> pipeline.TurnRequest:
    return pipeline.TurnRequest(
        agent=agent,
        door=door,
        messages=recording.stored_messages[: exchange.start],
        tools=recording.tools,
        # Without definitions, its calls are all that we know of the tools on offer.
        tool_names=[] if recording.tools else recording.tools_called,
        conversation=conversation,
        end_user=recording.end_user,
        tenant=recording.tenant,
        gap=_gap_in(recording, exchange, conversation if series.may_have_gaps else None),
        series=series,
    )


def finish_exchange(turn: Turn, recording: Recording, exchange: Exchange) -> None:
    output = _take_usage(turn, recording, exchange)
    if error := _error_in(output):
        pipeline.fail_reported_turn(turn, output, error)
    else:
        pipeline.complete_turn(turn, output)


def finish_exchange_again(turn: Turn, recording: Recording, exchange: Exchange) -> None:
    """An earlier log had cut it off."""
    generation = turn.generation
    generation.gap, generation.error = _gap_in(recording, exchange, generation.conversation) or "", ""
    Generation.objects.filter(pk=turn.id).update(gap=generation.gap, error="")
    output = _take_usage(turn, recording, exchange)
    pipeline.complete_again(turn, output, occurred_at=exchange.asked_at or generation.occurred_at)


def _take_usage(turn: Turn, recording: Recording, exchange: Exchange) -> list[Message]:
    """Returns the messages without it."""
    turn.generation.input_tokens = turn.generation.output_tokens = 0
    for message in recording.messages[exchange.start : exchange.end]:
        turn.note_usage(message.get("model") or turn.generation.model, **message.get("usage") or {})
    return recording.stored_messages[exchange.start : exchange.end]


def _error_in(output: list[Message]) -> str:
    match output[-1]:
        case {"role": "assistant", "error": str(error)} if not output[-1].get("content"):
            return error
    return ""


def _gap_in(recording: Recording, exchange: Exchange, conversation: Conversation | None) -> Gap | None:
    answer = recording.messages[exchange.start : exchange.end]
    own = next(filter(None, (gap_named(message.get(CAPTURE_STATUS)) for message in answer)), None)
    if own == Gap.CONTENT or conversation is None:
        return own
    unknown_calls = ToolCall.objects.filter(
        generation__conversation=conversation, generation__gap=Gap.CONTENT
    )
    return Gap.HISTORY if unknown_calls.exists() else own
