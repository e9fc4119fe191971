"""Running a hosted turn. It picks up from the transcript, so a paused turn resumes the same way."""

import time
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial

from naturali.agents.chat import Events, Json, Line, ProviderError
from naturali.agents.dialects import dialect_for
from naturali.agents.dialects.base import Request
from naturali.agents.models import Agent, Provider, Tool
from naturali.agents.toolbox import OfferedTool, open_toolbox
from naturali.core.errors import Invalid, ServiceError, UpstreamError
from naturali.core.generators import drain, relay
from naturali.turns import pipeline
from naturali.turns.driving.loop import Ending, ModelLoop
from naturali.turns.driving.model_calls import ModelRequest, provider_of
from naturali.turns.hosted.sending import idempotency_key_of, result_of_error, send_call
from naturali.turns.messages import CallRequest, Message, requested_calls, tool_definition, written_calls
from naturali.turns.models import Generation, ToolCall
from naturali.turns.tool_results import ToolResult
from naturali.turns.turn import Turn
from naturali.turns.upstream import finding
from naturali.turns.upstream.finding import Party
from naturali.turns.upstream.log import Log

HasHungUp = Callable[[], bool]


def run_turn(
    turn: Turn, *, timeout_seconds: float | None = None, has_hung_up: HasHungUp | None = None
) -> Generation:
    """Run until the turn completes or needs its caller. A failure is saved, then raised."""
    with pipeline.running(turn):
        loop = HostedLoop(turn, stream=False, timeout_seconds=timeout_seconds, has_hung_up=has_hung_up)
        _require_whole(turn, drain(loop.run()))
    return turn.generation


def stream_turn(turn: Turn, *, has_hung_up: HasHungUp) -> Generator[list[str], None, None]:
    """`run_turn`, yielding the pieces of the model's text that have come together, or have passed the rules."""
    with pipeline.running(turn):
        loop = HostedLoop(turn, stream=True, has_hung_up=has_hung_up)
        ending = yield from relay(loop.run(), loop.texts_in)
    _require_whole(turn, ending)
    for events in loop.release():
        yield from loop.texts_in(events)
    if ending == Ending.STOPPED:
        yield [turn.masker.reveal(turn.generation.output_text)]


def _require_whole(turn: Turn, ending: Ending) -> None:
    if ending == Ending.BROKE_OFF:
        raise ProviderError(turn.generation.error)


def definitions(tools: dict[str, OfferedTool]) -> list[Json]:
    return [tool_definition(tool.name, tool.description, tool.parameters) for tool in tools.values()]


class HostedLoop(ModelLoop):
    """The agent's settings say how the model is called, and we run every tool but a client tool."""

    def __init__(
        self, turn: Turn, *, stream: bool, has_hung_up: HasHungUp | None, timeout_seconds: float | None = None
    ) -> None:
        self._deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
        self._has_hung_up = has_hung_up
        provider, agent = provider_of(turn.agent), turn.agent
        assert agent is not None
        steps_taken = sum(message["role"] == "assistant" for message in turn.transcript.output)
        self._line = Line(provider)
        if has_hung_up and (stream or not _can_be_fetched(turn.generation)):
            self._line = Line(provider, watch=partial(pipeline.require_client, turn, has_hung_up))
        self._tools = _open_tools(turn, agent)
        self._parameters = _parameters(agent, provider, stream)
        self._dialect = dialect_for(provider, self._parameters["model"])
        opening = self._unanswered_calls(turn)
        self._own_ids = {call.id: "" for call in opening}
        self._followed = len(turn.transcript.output) - bool(opening)  # the messages of it that the log has
        self._input, note = _apart_from_note(turn)
        super().__init__(turn, self._open_log(turn), max_rounds=agent.max_steps - steps_taken)
        self.log.follow(turn.id, pipeline.builtin_definitions(turn))
        if note and not self._followed:
            self.log.add_hidden(*self._dialect.write(turn.masker.reveal(note)))
        pipeline.keep_answering(turn, self.log.record.head.builtin_tools)

    def texts_in(self, events: Events) -> list[list[str]]:
        """As one piece of the stream, if they add any."""
        texts = [text for event in events for text in self._dialect.texts_in(event)]
        return [texts] if texts else []

    def next_request(self) -> ModelRequest:
        self._catch_up()
        line = self._line
        if self._deadline is not None:
            seconds_left = self._deadline - time.monotonic()
            if seconds_left <= 0:
                raise UpstreamError("The turn ran out of time.")
            line = replace(line, timeout_seconds=seconds_left, retries=0)
        return ModelRequest(line, self.log.asked.parameters)

    def tell_model(self, attempt: ToolCall) -> None:
        """No round is hidden from our own transcript, which the log follows."""

    def save_log(self, ending: Ending) -> None:
        if ending != Ending.BROKE_OFF:
            self._deliver_reply()
            finding.save_log(self.turn, self.log, is_answered=True)

    def require_caller(self, message: Message) -> None:
        """Only a client tool needs one. With an idempotency key, a caller can find this turn again."""
        if self._has_hung_up is None or self.turn.generation.idempotency_key:
            return
        if any(self._is_client_tool(call.name) for call in requested_calls(message)):
            pipeline.require_client(self.turn, self._has_hung_up)

    def opening_calls(self) -> list[CallRequest]:
        """A turn that continues after an approval may begin with the approved call."""
        return list(map(self._with_presets, self._unanswered_calls(self.turn)))

    def calls_to_gate(self, message: Message) -> list[CallRequest]:
        return [self._with_presets(call) for call in requested_calls(message)]

    def run_call(self, attempt: ToolCall) -> ToolResult | None:
        """A failing tool does not fail the turn: the model sees the error."""
        try:
            if attempt.name not in self._tools:
                raise Invalid(f"There is no tool named {attempt.name}.")
            if not isinstance(attempt.final_arguments, dict):
                raise Invalid("The arguments must be a JSON object.")
            if self._is_client_tool(attempt.name):
                return None
            key = idempotency_key_of(self.turn, attempt)
            return send_call(self.turn, self._tools[attempt.name], attempt.final_arguments, key)
        except ServiceError as error:
            return result_of_error(error)

    @staticmethod
    def _unanswered_calls(turn: Turn) -> list[CallRequest]:
        return [call.request for call in written_calls(turn.transcript.output) if call.result is None]

    def _request_for(self, turn: Turn) -> Request:
        messages = turn.masker.reveal([*self._input, *turn.transcript.output[: self._followed]])
        return self._dialect.own_request(messages, definitions(self._tools), self._parameters)

    def _open_log(self, turn: Turn) -> Log:
        request, generation = self._request_for(turn), turn.generation
        found = finding.found_with(generation)
        if found is None or found.record.head.dialect != self._dialect.name:
            party = Party.of(generation)
            if party.conversation_id:  # whose history changes where a held call has got its result
                found = finding.find_latest(party, self._dialect)
            else:
                found = finding.find_by_history(party, self._dialect, request)
        return Log(self._dialect, request, found.record if found else None, generation.agent_id or "")

    def _deliver_reply(self) -> None:
        """The transcript is this door's client: the model's last message stands there as we write it."""
        added = self.turn.transcript.output[self._followed :]
        if added and added[0]["role"] == "assistant":
            self.log.deliver(self._dialect.write(self.turn.masker.reveal(added[:1])), self._own_ids)
            self._own_ids = {}

    def _catch_up(self) -> None:
        if self._followed < len(self.turn.transcript.output):
            self._deliver_reply()
            self._followed = len(self.turn.transcript.output)
            self.log.go_on_with(self._request_for(self.turn))
            self.log.follow(self.turn.id, self.log.record.head.builtin_tools)

    def _is_client_tool(self, name: str) -> bool:
        return name in self._tools and self._tools[name].tool.type == Tool.Type.CLIENT

    def _with_presets(self, call: CallRequest) -> CallRequest:
        """Rules and reviewers must see the arguments that will really be sent."""
        if call.name not in self._tools or not isinstance(call.arguments, dict):
            return call
        presets = self._tools[call.name].tool.preset_parameters or {}
        return replace(call, arguments=call.arguments | presets)


def _can_be_fetched(generation: Generation) -> bool:
    """Whether a caller that has left can still get the reply. A stream ends with its caller all the same."""
    return bool(generation.idempotency_key or generation.conversation_id)


def _apart_from_note(turn: Turn) -> tuple[list[Message], list[Message]]:
    """A conversation's later turns lack the note that a continuation opens with, so the log has to keep it."""
    messages, generation = list(turn.transcript.input), turn.generation
    if generation.initiator_id and generation.conversation_id:
        return messages[:-1], messages[-1:]
    return messages, []


def _open_tools(turn: Turn, agent: Agent) -> dict[str, OfferedTool]:
    toolbox = open_toolbox(agent)
    for name, problem in toolbox.missing.items():
        turn.add_step("turns.missing_tools", f"Tools of {name} missing", {"error": problem}, failed=True)
    return toolbox.offers


def _parameters(agent: Agent, provider: Provider, stream: bool) -> Json:
    parameters: Json = {"model": agent.model or provider.default_model}
    if agent.temperature is not None:
        parameters["temperature"] = agent.temperature
    if stream:
        parameters["stream"] = True
    return {**agent.model_parameters, **parameters}
