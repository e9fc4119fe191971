"""The loop of a hosted turn. It picks up from the transcript, so a paused turn resumes the same way."""

import time
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace

from naturali.agents.chat import Json, text_of
from naturali.agents.models import Agent, Provider, Tool
from naturali.agents.toolbox import OfferedTool, open_toolbox
from naturali.core.errors import Invalid, ServiceError, UpstreamError
from naturali.core.generators import drain, relay
from naturali.turns import pipeline
from naturali.turns.driving.model_calls import call_model
from naturali.turns.hosted.sending import idempotency_key_of, result_of_error, send_call
from naturali.turns.messages import CallRequest, requested_calls, tool_definition, tool_message, written_calls
from naturali.turns.models import Decision, Generation, ToolCall
from naturali.turns.turn import Turn


def provider_of(agent: Agent | None) -> Provider:
    if agent is None or agent.ai_provider is None:
        message = "This agent has no AI provider. Give it one, or send its turns through the turns API."
        raise Invalid(message, code="AGENT_HAS_NO_PROVIDER")
    return agent.ai_provider


def definitions(tools: dict[str, OfferedTool]) -> list[Json]:
    return [tool_definition(tool.name, tool.description, tool.parameters) for tool in tools.values()]


def run_turn(
    turn: Turn, *, timeout_seconds: float | None = None, has_hung_up: Callable[[], bool] | None = None
) -> Generation:
    """Run until the turn completes or needs its caller. A failure is saved, then raised."""
    deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
    drain(stream_turn(turn, stream=False, deadline=deadline, has_hung_up=has_hung_up))
    return turn.generation


def stream_turn(
    turn: Turn,
    *,
    stream: bool = True,
    deadline: float | None = None,
    has_hung_up: Callable[[], bool] | None = None,
) -> Generator[str, None, None]:
    with pipeline.running(turn):
        provider = provider_of(turn.agent)
        assert turn.agent is not None
        tools = _open_tools(turn, turn.agent)
        parameters = _parameters(turn, turn.agent, tools, stream)
        while _answer_calls(turn, tools):
            if _steps_taken(turn) >= turn.agent.max_steps:
                pipeline.complete_turn(turn, finish_reason="max_steps")
                return
            chunks = call_model(turn, provider, parameters, stream=stream, **_limits(deadline))
            choice = (yield from relay(chunks, _texts))["choices"][0]
            if not choice["message"].get("tool_calls"):
                pipeline.complete_turn(turn, finish_reason=str(choice.get("finish_reason") or "stop"))
                return
            if has_hung_up and _only_this_reply_can_deliver(turn, choice["message"], tools):
                pipeline.require_client(turn, has_hung_up)
        pipeline.pause_turn(turn)


def _only_this_reply_can_deliver(turn: Turn, message: Json, tools: dict[str, OfferedTool]) -> bool:
    """It calls a client tool, and the caller has no idempotency key with which to find this turn again."""
    offers = (tools.get(request.name) for request in requested_calls(message))
    calls_a_client_tool = any(offer and offer.tool.type == Tool.Type.CLIENT for offer in offers)
    return calls_a_client_tool and not turn.generation.idempotency_key


def _open_tools(turn: Turn, agent: Agent) -> dict[str, OfferedTool]:
    toolbox = open_toolbox(agent)
    for name, problem in toolbox.missing.items():
        turn.add_step("turns.missing_tools", f"Tools of {name} missing", {"error": problem}, failed=True)
    return toolbox.offers


def _limits(deadline: float | None) -> Json:
    if deadline is None:
        return {}
    if (left := deadline - time.monotonic()) <= 0:
        raise UpstreamError("The turn ran out of time.")
    return {"timeout_seconds": left, "retries": 0}


def _parameters(turn: Turn, agent: Agent, tools: dict[str, OfferedTool], stream: bool) -> Json:
    parameters = {
        "model": agent.model or provider_of(agent).default_model,
        "temperature": agent.temperature,
        "tools": [*definitions(tools), *pipeline.builtin_definitions(turn)] or None,
        "stream_options": {"include_usage": True} if stream else None,
    }
    return {name: value for name, value in parameters.items() if value is not None}


def _texts(chunk: Json) -> Iterable[str]:
    deltas = (choice.get("delta") or {} for choice in chunk.get("choices") or [])
    return filter(None, (text_of(delta.get("content")) for delta in deltas))


def _steps_taken(turn: Turn) -> int:
    return sum(message["role"] == "assistant" for message in turn.transcript.output)


def _answer_calls(turn: Turn, tools: dict[str, OfferedTool]) -> bool:
    """Gate and run the calls that have no result. False if some are left for the caller."""
    requests = [call.request for call in written_calls(turn.transcript.output) if call.result is None]
    attempts = [pipeline.gate_call(turn, _with_presets(request, tools)) for request in requests]
    for attempt in attempts:
        if attempt.decision == Decision.ALLOW and not _run(turn, attempt, tools.get(attempt.name)):
            continue
        turn.transcript.output.append(tool_message(attempt.call_id, pipeline.model_result(attempt)))
    return not any(attempt.decision == Decision.ALLOW and not attempt.outcome for attempt in attempts)


def _with_presets(request: CallRequest, tools: dict[str, OfferedTool]) -> CallRequest:
    """Rules and reviewers must see the arguments that will really be sent."""
    if request.name not in tools or not isinstance(request.arguments, dict):
        return request
    return replace(request, arguments=request.arguments | (tools[request.name].tool.preset_parameters or {}))


def _run(turn: Turn, attempt: ToolCall, offer: OfferedTool | None) -> bool:
    """False for a client tool. A failing tool does not fail the turn: the model sees the error."""
    try:
        if offer is None:
            raise Invalid(f"There is no tool named {attempt.name}.")
        if not isinstance(attempt.final_arguments, dict):
            raise Invalid("The arguments must be a JSON object.")
        if offer.tool.type == Tool.Type.CLIENT:
            return False
        result = send_call(offer, attempt.final_arguments, idempotency_key_of(turn, attempt))
    except ServiceError as error:
        result = result_of_error(error)
    pipeline.take_result(turn, attempt, result)
    return True
