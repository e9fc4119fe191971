from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction

from naturali.agents.chat import ProviderError
from naturali.agents.services.conversations import append_message
from naturali.api.hangups import hang_up_error
from naturali.core import clock, sql
from naturali.core.errors import Conflict, ServiceError
from naturali.jobs.leases import LEASE, Heartbeat
from naturali.masking.stand_ins import keyed
from naturali.turns import messages
from naturali.turns.masking import mask_messages
from naturali.turns.messages import Message
from naturali.turns.models import Generation
from naturali.turns.pipeline.begin import IDLE_LIMIT
from naturali.turns.pipeline.remasking import mask_what_was_missed
from naturali.turns.pipeline.reported import take_reported_calls
from naturali.turns.pipeline.watching import watch_end
from naturali.turns.stages import Moment, all_stages, look_ups_at
from naturali.turns.turn import Turn

Status = Generation.Status
_HUNG_UP = "The client hung up before the reply was finished."
_USAGE = ["model", "input_tokens", "output_tokens"]


def require_open(turn: Turn) -> None:
    if not turn.generation.is_open:
        raise Conflict(f"This turn has already {turn.generation.status}.", code="GENERATION_NOT_OPEN")


def require_client(turn: Turn, has_hung_up: Callable[[], bool]) -> None:
    """A call that reaches nobody would still use up its limit, and the client's retry would be refused."""
    if has_hung_up():
        error = hang_up_error(_HUNG_UP)
        fail_turn(turn, error.message, finish_reason="aborted")
        raise error


def complete_turn(
    turn: Turn, reported: Sequence[Message] | None = None, *, finish_reason: str = "stop"
) -> None:
    """`reported` is what the turn added, where its caller ran the model. Repeating this changes nothing."""
    with turn.saving():
        turn.lock(*look_ups_at(turn, Moment.COMPLETE))
        if turn.generation.status == Status.COMPLETED:
            return
        require_open(turn)
        if reported is not None:
            _take_reported(turn, reported)
        _take_reply(turn, finish_reason)
        _close(turn, Status.COMPLETED, ["output_text", "output_index", "finish_reason", "reply_message"])
        for stage in all_stages():
            stage.complete(turn)


def _take_reply(turn: Turn, finish_reason: str) -> None:
    generation, transcript = turn.generation, turn.transcript
    transcript.output = turn.masker.mask(transcript.output)
    generation.output_text = messages.reply_text(transcript.output)
    generation.output_index = transcript.input_count + len(transcript.output) - 1
    generation.finish_reason = finish_reason[:40]
    if generation.conversation and generation.output_text:
        generation.reply_message = append_message(
            generation.conversation, "assistant", generation.output_text
        )
    turn.add_step("turns.reply", "Reply", {})


def _take_reported(turn: Turn, reported: Sequence[Message]) -> None:
    """Its calls are read from the real text, in which a number is still a number."""
    output = messages.check_messages(list(reported))
    turn.transcript.output = mask_messages(turn.masker, output)
    take_reported_calls(turn, turn.masker.reveal(turn.transcript.output))


def fail_turn(turn: Turn, error: str, *, finish_reason: str = "error") -> None:
    with turn.saving():
        turn.lock()
        if turn.generation.is_open:
            turn.generation.error = turn.masker.mask_quoting(error)
            turn.generation.finish_reason = finish_reason
            turn.add_step("turns.error", finish_reason.capitalize(), {}, failed=True)
            _close(turn, Status.FAILED, ["error", "finish_reason"])


@transaction.atomic
def fail_reported_turn(turn: Turn, reported: Sequence[Message], error: str) -> None:
    """A past turn that failed. The calls that it had made by then are judged all the same."""
    turn.lock()
    _take_reported(turn, reported)
    fail_turn(turn, error)


def pause_turn(turn: Turn) -> None:
    """Wait for the caller to run its own tools."""
    with turn.saving():
        turn.lock()
        require_open(turn)
        turn.generation.status = Status.REQUIRES_ACTION
        turn.generation.expires_at = clock.now() + IDLE_LIMIT
        if not any(attempt.approval_id or attempt.is_limited for attempt in turn.awaited_calls):
            turn.generation.repeat_key = ""  # the model can simply make such calls again
        _save(turn, [])


def resume_turn(turn: Turn, *, repeat_key: str = "") -> bool:
    """Within the turn's lock. False unless it was waiting for its caller, so only one request resumes it."""
    if turn.generation.status != Status.REQUIRES_ACTION:
        return False
    turn.generation.status = Status.IN_PROGRESS
    turn.generation.expires_at = clock.now() + LEASE
    turn.generation.repeat_key = repeat_key and keyed(repeat_key)
    turn.generation.changed_at = clock.now()
    sql.update(turn.generation, ["status", "changed_at", "expires_at", "repeat_key"])
    return True


def _close(turn: Turn, status: Generation.Status, fields: list[str]) -> None:
    generation = turn.generation
    generation.status = status
    generation.expires_at = None
    generation.completed_at = clock.now()
    generation.repeat_key = ""
    _save(turn, ["completed_at", *fields])
    mask_what_was_missed(turn)
    watch_end(turn)


def _save(turn: Turn, fields: list[str]) -> None:
    turn.generation.changed_at = clock.now()
    sql.update(turn.generation, ["status", "changed_at", "expires_at", "repeat_key", *_USAGE, *fields])
    turn.note_changed("output")


def _renew_leases(generation_ids: list[str]) -> None:
    in_progress = Generation.objects.filter(pk__in=generation_ids, status=Status.IN_PROGRESS)
    in_progress.update(expires_at=clock.now() + LEASE)


def _has_fresh_lease(generation: Generation) -> bool:
    """As after beginning or resuming: it lasts well past the next heartbeat."""
    return generation.expires_at is not None and LEASE * 0.75 < generation.expires_at - clock.now() <= LEASE


_heartbeat = Heartbeat(_renew_leases)


@contextmanager
def running(turn: Turn, *, retryable: bool = False) -> Iterator[None]:
    """While we drive the model: whatever stops us, the turn does not stay in progress.

    A `retryable` turn goes back to waiting if the provider fails, as its caller will ask again.
    """
    if not _has_fresh_lease(turn.generation):
        _renew_leases([turn.id])
    try:
        with _heartbeat.keeping(turn.id):
            yield
    except GeneratorExit:
        fail_turn(turn, _HUNG_UP, finish_reason="aborted")
        raise
    except Exception as error:
        if retryable and isinstance(error, ProviderError):
            pause_turn(turn)
            raise
        message = error.message if isinstance(error, ServiceError) else "An error occurred on the server."
        fail_turn(turn, message)
        raise
