"""The model loop: call the model, gate its calls, answer those that we can, then go round again or stop."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from enum import Enum, auto

from naturali.agents.chat import Json
from naturali.turns import pipeline
from naturali.turns.driving.model_calls import ModelReply, ModelRequest, call_model
from naturali.turns.messages import CallRequest, Message, tool_message
from naturali.turns.models import Decision, ToolCall
from naturali.turns.tool_results import ToolResult
from naturali.turns.turn import Turn


class Ending(Enum):
    ANSWERED = auto()  # the model replied in words
    PAUSED = auto()  # the caller has calls to run
    GAVE_UP = auto()  # the model was still making calls when its rounds ran out


class ModelLoop(ABC):
    """One run of the loop. A door that drives the model states in a subclass what it does its own way."""

    last_words = ""  # the turn's reply if it gives up

    def __init__(self, turn: Turn, *, max_rounds: int) -> None:
        self.turn = turn
        self.max_rounds = max_rounds
        self.replies: list[ModelReply] = []  # one for each round so far
        self.left_for_caller: list[ToolCall] = []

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

    def run(self) -> Generator[Json, None, Ending]:
        """Within `pipeline.running`. Yields the provider's chunks, if streaming."""
        self._answer(self.opening_calls())
        while not self.left_for_caller:
            if len(self.replies) >= self.max_rounds:
                self._give_up()
                return Ending.GAVE_UP
            reply = yield from call_model(self.turn, self.next_request())
            self.replies.append(reply)
            if not reply.has_calls:
                pipeline.complete_turn(self.turn, finish_reason=reply.finish_reason)
                return Ending.ANSWERED
            self.require_caller(reply.message)
            self._answer(self.calls_to_gate(reply.message))
        pipeline.pause_turn(self.turn)
        return Ending.PAUSED

    def _answer(self, calls: Sequence[CallRequest]) -> None:
        # All are gated before any runs, as the model wrote them all without seeing a result.
        attempts = [pipeline.gate_call(self.turn, call) for call in calls]
        for attempt in attempts:
            if attempt.decision != Decision.ALLOW:  # blocked, held, or a built-in tool that has run
                self._tell_model(attempt)
            elif result := self.run_call(attempt):
                pipeline.take_result(self.turn, attempt, result)
                self._tell_model(attempt)
            else:
                self.left_for_caller.append(attempt)

    def _tell_model(self, attempt: ToolCall) -> None:
        self.turn.transcript.output.append(result_message(attempt))

    def _give_up(self) -> None:
        if self.last_words:
            self.turn.transcript.output.append({"role": "assistant", "content": self.last_words})
        pipeline.complete_turn(self.turn, finish_reason="max_steps")


def result_message(attempt: ToolCall) -> Message:
    """What the model reads about an attempt that is over."""
    return tool_message(attempt.call_id, pipeline.model_result(attempt))
