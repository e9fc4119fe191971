"""The model loop: call the model, gate its calls, answer those that we can, then go round again or stop.

Where a rule may stop a text or a call, a round's events are held back, unread, until that has been decided.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import partial

from naturali.agents.asking import describe_failure
from naturali.agents.chat import Events
from naturali.agents.dialects.base import ERROR
from naturali.core.generators import relay
from naturali.core.text import as_text, dump_json
from naturali.turns import pipeline
from naturali.turns.driving.model_calls import ModelReply, ModelRequest, call_model, provider_of
from naturali.turns.messages import CallRequest, Message, requested_calls, shown_text, tool_message
from naturali.turns.models import REPLY_STOPPED, Decision, ToolCall
from naturali.turns.tool_results import ToolResult
from naturali.turns.turn import Turn
from naturali.turns.upstream import notes
from naturali.turns.upstream.log import Log

MAX_REWRITES = 2  # of a stopped reply, in one turn
# They share no word, so that a rule which forbids one leaves the other.
NEUTRAL_REPLIES = ("I'm sorry, I can't help with that right now.", "This request could not be answered.")
CUT_OFF = "The model's reply was cut off ({}) while it wrote a tool call, so the call was not made."


class Ending(Enum):
    ANSWERED = auto()  # the model replied in words
    PAUSED = auto()  # the caller has calls to run
    GAVE_UP = auto()  # the model was still making calls when its rounds ran out
    STOPPED = auto()  # none of its replies passed the rules, so the turn's reply is a neutral text
    BROKE_OFF = auto()  # its last reply failed or was cut off within a call, so the turn has failed


class ModelLoop(ABC):
    """One run of the loop. A door that drives the model states in a subclass what it does its own way."""

    last_words = ""  # the turn's reply if it gives up

    def __init__(self, turn: Turn, log: Log, *, max_rounds: int) -> None:
        self.turn, self.log = turn, log
        self.max_rounds = max_rounds
        self.replies: list[ModelReply] = []  # one for each model call so far
        self.shown: list[ModelReply] = []  # those of which the caller gets all but the calls
        self.left_for_caller: list[ToolCall] = []
        self._held_back: list[bytes] = []  # as objects, events take five times the memory

    @abstractmethod
    def next_request(self) -> ModelRequest:
        """How to call the model in the coming round."""

    @abstractmethod
    def require_caller(self, message: Message) -> None:
        """Raise if this message's calls would reach nobody. Once gated, they have used up their limits."""

    @abstractmethod
    def opening_calls(self) -> list[CallRequest]:
        """The calls to answer before the model is asked anything."""

    @abstractmethod
    def calls_to_gate(self, message: Message) -> list[CallRequest]:
        """The calls of the model's message, as rules and reviewers are to see them."""

    @abstractmethod
    def run_call(self, attempt: ToolCall) -> ToolResult | None:
        """The result of a call that the gate allowed, or None if it is the caller's to run."""

    @abstractmethod
    def tell_model(self, attempt: ToolCall) -> None:
        """The transcript has just got this attempt's result."""

    @abstractmethod
    def save_log(self, ending: Ending) -> None:
        """In the transaction that ends or pauses the turn."""

    def answer_in(self, reply: ModelReply) -> Message | None:
        """The reply for the user, if the model has written it as a call."""
        return None

    @property
    def rounds(self) -> int:
        """Those that count towards `max_rounds`. Stopped replies have a bound of their own."""
        return sum(reply.has_calls for reply in self.replies)

    def run(self) -> Generator[Events, None, Ending]:
        """Within `pipeline.running`, and followed by `release`. Yields the provider's events, if streaming."""
        self._answer(self._gate(self.opening_calls()))
        while not self.left_for_caller:
            yield from self.release()
            if self.rounds >= self.max_rounds:
                return self._give_up()
            checks_text = pipeline.may_stop_replies(self.turn)
            reply, is_unseen = yield from self._ask_model(checks_text)
            if ending := self._take(reply, checks_text, is_unseen):
                return ending
        return self._end(Ending.PAUSED, partial(pipeline.pause_turn, self.turn))

    def release(self) -> Iterator[Events]:
        """The events that were held back, and have passed.

        A yield is where a client that has left is noticed. So they wait until their message's calls have run or
        the turn is saved: a call that was gated and then abandoned would have used up its limits.
        """
        batches, self._held_back = self._held_back, []
        yield from map(json.loads, batches)

    def _ask_model(self, checks_text: bool) -> Generator[Events, None, tuple[ModelReply, bool]]:
        """The reply, and whether all of it is still unseen by the caller."""
        request = self.next_request()
        asking = call_model(self.turn, self.log, request)
        is_streamed = self.log.asked.is_streamed
        holds_back = not is_streamed or checks_text or self._may_stop_calls(request)
        reply = yield from (relay(asking, self._hold_back) if holds_back else asking)
        self.replies.append(reply)
        self.shown = [*self.shown, reply] if is_streamed else [reply]
        return reply, holds_back

    def _may_stop_calls(self, request: ModelRequest) -> bool:
        may_call = self.log.dialect.tool_choice(request.parameters) != "none"
        return may_call and pipeline.may_stop_calls(self.turn)

    def _hold_back(self, events: Events) -> Iterable[Events]:
        self._held_back.append(dump_json(events))
        return ()

    def _hide_last_reply(self) -> None:
        self._held_back.clear()
        self.shown.pop()

    def _take(self, reply: ModelReply, checks_text: bool, is_unseen: bool) -> Ending | None:
        """None if the loop goes on."""
        pipeline.take_provider_calls(self.turn, self.log.dialect.provider_calls(reply.native.items))
        if reply.broke_off:
            return self._break_off(reply, is_unseen)
        self.log.add_reply(reply.native, reply.native.items)
        answer = self.answer_in(reply) if reply.has_calls else reply.message
        if answer and checks_text and pipeline.check_reply(self.turn, answer).is_stopped:
            return self._ask_for_another(reply)
        if reply.has_calls:
            self._take_calls(reply, is_unseen)
        if answer is None or (reply.has_calls and not self.left_for_caller):
            return None
        self.turn.transcript.output.append(answer)
        finish_reason = "stop" if reply.has_calls else reply.native.finish_reason
        return self._end(
            Ending.ANSWERED, partial(pipeline.complete_turn, self.turn, finish_reason=finish_reason)
        )

    def _ask_for_another(self, reply: ModelReply) -> Ending | None:
        self._hide_last_reply()
        correction = self.turn.withheld[-1].correction
        if reply.has_calls:
            self._refuse_calls(reply, correction)
        else:
            self.log.add_hidden(*self.log.dialect.write([{"role": "user", "content": correction}]))
        if sum(not each.with_calls for each in self.turn.withheld) <= MAX_REWRITES:
            return None
        return self._end_with(Ending.STOPPED, NEUTRAL_REPLIES, REPLY_STOPPED)

    def _break_off(self, reply: ModelReply, is_unseen: bool) -> Ending:
        """Its text has passed no rule, and may announce a call that is not made."""
        native, dialect = reply.native, self.log.dialect
        if is_unseen:
            self._hide_last_reply()
        if (
            native.finish_reason != ERROR and self.log.is_stored_upstream
        ):  # it has the calls, and wants results
            self.log.add_reply(native, native.items)
            self._refuse_calls(reply, notes.NOT_MADE)
        elif not is_unseen:
            self.log.add_hidden(*dialect.for_history(dialect.without_calls(native.items), {}))
        error = CUT_OFF.format(native.finish_reason)
        if native.finish_reason == ERROR:
            error = describe_failure(provider_of(self.turn.agent), native)
        fail = partial(pipeline.fail_turn, self.turn, error, finish_reason=native.finish_reason)
        return self._end(Ending.BROKE_OFF, fail)

    def _refuse_calls(self, reply: ModelReply, why: str) -> None:
        for call in requested_calls(reply.message):
            result = as_text({"error": why})
            self.log.add_hidden(
                self.log.dialect.result_of(reply.native.items, call.id, result, is_error=True)
            )

    def _take_calls(self, reply: ModelReply, is_unseen: bool) -> None:
        self.turn.transcript.output.append(reply.message)
        self.require_caller(reply.message)
        attempts = self._gate(self.calls_to_gate(reply.message))
        has_remark = bool(shown_text(reply.message).strip())
        is_withheld = is_unseen and has_remark and not pipeline.check_remark(self.turn, attempts)
        if is_withheld:
            self._hide_last_reply()
            for attempt in attempts:
                attempt.text_withheld = True
        self._answer(attempts)
        if is_unseen and not has_remark and not self.left_for_caller:  # its reasoning alone is of no use
            self._hide_last_reply()

    def _gate(self, calls: Sequence[CallRequest]) -> list[ToolCall]:
        """All are gated before any runs, as the model wrote them all without seeing a result."""
        return [pipeline.gate_call(self.turn, call) for call in calls]

    def _answer(self, attempts: Sequence[ToolCall]) -> None:
        for attempt in attempts:
            if attempt.decision == Decision.ALLOW:  # else blocked, held, or a built-in tool that has run
                if (result := self.run_call(attempt)) is None:
                    self.left_for_caller.append(attempt)
                    continue
                pipeline.take_result(self.turn, attempt, result)
            self.turn.transcript.output.append(result_message(attempt))
            self.tell_model(attempt)

    def _give_up(self) -> Ending:
        if self.last_words:
            return self._end_with(Ending.GAVE_UP, [self.last_words, *NEUTRAL_REPLIES], "max_steps")
        return self._end(
            Ending.GAVE_UP, partial(pipeline.complete_turn, self.turn, finish_reason="max_steps")
        )

    def _end_with(self, ending: Ending, own_words: Sequence[str], finish_reason: str) -> Ending:
        message = {"role": "assistant", "content": pipeline.first_allowed(self.turn, own_words)}
        self.turn.transcript.output.append(message)
        self.log.add_hidden(*self.log.dialect.write([message]))
        return self._end(ending, partial(pipeline.complete_turn, self.turn, finish_reason=finish_reason))

    def _end(self, ending: Ending, close: Callable[[], None]) -> Ending:
        with self.turn.saving():
            close()
            self.save_log(ending)
        return ending


def result_message(attempt: ToolCall) -> Message:
    """What the model reads about an attempt that is over."""
    result = pipeline.model_result(attempt)
    if attempt.text_withheld and attempt.decision in (Decision.HOLD, Decision.BLOCK):
        result = result | {"note": notes.UNSEEN_REMARK}
    return tool_message(attempt.call_id, result)
