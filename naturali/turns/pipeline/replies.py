"""The agent's texts, before the user sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from naturali.core import clock
from naturali.telemetry import tracing
from naturali.turns import history, spans
from naturali.turns.facts import Said
from naturali.turns.messages import Message, check_count, shown_text
from naturali.turns.models import Decision, ToolCall
from naturali.turns.pipeline.finish import require_open
from naturali.turns.pipeline.rulings import masked_ruling, strictest
from naturali.turns.stages import Moment, Ruling, all_stages, look_ups_at
from naturali.turns.turn import Turn
from naturali.turns.withheld import WITHHELD_STEP, Withheld

MAX_WITHHELD = 100  # in one turn, where its caller decides how often to try
_REMARK_NOTE = "A text that you wrote beside a tool call was not shown to the user. {reason}"
_CALL_WAITS = "It came with a call that was held for approval or blocked, so it may not be true."


@dataclass(frozen=True, slots=True)
class CheckedReply:
    is_stopped: bool
    reason: str  # for the model: why, and what to do instead
    firing_ids: Sequence[str]


def may_stop_replies(turn: Turn) -> bool:
    return any(stage.may_stop_replies(turn) for stage in all_stages())


def may_stop_calls(turn: Turn, tool_names: Sequence[str] = ()) -> bool:
    """To these tools, or else to any that is on offer."""
    return any(stage.may_stop_calls(turn, tool_names or turn.transcript.tool_names) for stage in all_stages())


def guarded_beyond(turn: Turn, tool_names: Sequence[str]) -> list[str]:
    return [name for stage in all_stages() for name in stage.guarded_beyond(turn, tool_names)]


@transaction.atomic
def check_reply(turn: Turn, message: Message, *, is_final: bool = True) -> CheckedReply:
    """Decide whether the user may see this message, which is not in the transcript yet."""
    turn.lock(*look_ups_at(turn, Moment.JUDGE))
    require_open(turn)
    message = turn.masker.mask(message)
    checked = _judge(
        turn, Said(shown_text(message), is_final, turn.made_calls, history.held_in(turn.attempts))
    )
    if checked.is_stopped:
        _withhold(turn, Withheld(len(turn.transcript.output), message, checked.reason, not is_final), checked)
    turn.flush()
    return checked


@transaction.atomic
def check_remark(turn: Turn, attempts: Sequence[ToolCall]) -> bool:
    """Whether the user may see the text of the transcript's last message, whose calls have just been gated.

    If not, the calls stand and the message loses its text.
    """
    turn.lock(*look_ups_at(turn, Moment.JUDGE))
    require_open(turn)
    *earlier, message = turn.masker.mask(turn.transcript.output)
    made_before = [*turn.earlier_calls, *history.made_in_turn(turn.attempts, before=attempts[0].position)]
    checked = _judge(turn, Said(shown_text(message), False, made_before))
    if checked.is_stopped:
        _tell_model(turn, _REMARK_NOTE.format(reason=checked.reason))
    elif not any(attempt.decision in (Decision.HOLD, Decision.BLOCK) for attempt in attempts):
        return True
    _withhold(turn, Withheld(len(earlier), message, checked.reason or _CALL_WAITS, with_calls=True), checked)
    unsaid = {name: value for name, value in message.items() if name not in ("refusal", "audio")}
    turn.transcript.output[-1] = unsaid | {"content": None}
    ToolCall.objects.filter(pk__in=[attempt.pk for attempt in attempts]).update(text_withheld=True)
    del turn.attempts  # read again when asked for
    turn.flush()
    return False


def first_allowed(turn: Turn, texts: Sequence[str]) -> str:
    """Our own words must not be what a rule forbids. Empty if they all are."""
    for text in texts:
        if strictest(_ask_stages(turn, Said(text, False, turn.made_calls))).decision == Decision.ALLOW:
            return text
    return ""


def _ask_stages(turn: Turn, said: Said) -> list[Ruling]:
    real = turn.revealed_text(said)
    return [masked_ruling(turn, stage.rule_on_reply(turn, real)) for stage in all_stages()]


def _judge(turn: Turn, said: Said) -> CheckedReply:
    started = clock.now()
    rulings = _ask_stages(turn, said)
    pairs = zip(all_stages(), rulings, strict=True)
    firing_ids = [id for stage, own in pairs for id in stage.record_reply(turn, own)]
    ruling = strictest(rulings)
    tracing.export(
        turn.generation.trace_context, lambda: spans.describe_reply_check(said.text, ruling, started)
    )
    return CheckedReply(ruling.decision == Decision.BLOCK, ruling.reason, firing_ids)


def _withhold(turn: Turn, withheld: Withheld, checked: CheckedReply) -> None:
    if not turn.generation.door_traits.drives_model:
        if withheld in turn.withheld:  # the caller has asked again
            return
        check_count(len(turn.withheld) + 1, MAX_WITHHELD, "stopped replies in one turn")
    turn.withheld.append(withheld)
    if checked.is_stopped:
        turn.add_step(
            WITHHELD_STEP, "Reply stopped", withheld.to_json() | {"firings": list(checked.firing_ids)}
        )
    else:
        turn.add_step(WITHHELD_STEP, "Text withheld", withheld.to_json())


def _tell_model(turn: Turn, note: str) -> None:
    """In the instructions: some providers refuse a user message straight after a tool's result."""
    if note not in turn.transcript.instructions:
        turn.add_instructions(note)
        turn.note_changed("instructions")
