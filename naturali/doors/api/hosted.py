"""`generate`: Naturali calls the model and the agent's tools."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.agents.models import Conversation
from naturali.agents.selectors import access_agent_to_run, refer_to_agent
from naturali.agents.serializers.conversations import MessageSerializer
from naturali.api.errors import as_service_error
from naturali.api.hangups import arrival_of, has_hung_up
from naturali.api.slots import long_request
from naturali.api.views import Api, operation
from naturali.core.access import access
from naturali.core.actor import Can
from naturali.core.errors import Invalid, NotFound, UpstreamError
from naturali.doors.api.streams import DONE, event_stream, frame
from naturali.doors.serializers.hosted import (
    AcceptedSerializer,
    ConversationGenerateSerializer,
    ConversationOutcomeSerializer,
    GenerateSerializer,
    OutcomeSerializer,
    ToolOutputsSerializer,
    WaitSerializer,
)
from naturali.traces.serializers import OutputSerializer, for_its_caller, required_action
from naturali.turns.hosted.runner import run_turn, stream_turn
from naturali.turns.models import REPLY_STOPPED, Generation
from naturali.turns.selectors import access_turn
from naturali.turns.services import hosted
from naturali.turns.turn import Turn

Status = Generation.Status


class HostedApi(Api):
    @operation(
        "createAgentGeneration",
        "Run a turn of a hosted agent",
        body=GenerateSerializer,
        query=WaitSerializer,
        reply={200: OutcomeSerializer, (200, "text/event-stream"): OpenApiTypes.STR, 202: AcceptedSerializer},
    )
    def generate(self, request: Request, project_id: str, agent_id: str) -> HttpResponseBase:
        agent = access_agent_to_run(self.actor, agent_id)
        body = self.body(GenerateSerializer)
        wait = self.query(WaitSerializer)["wait"]
        stream = body.pop("stream")
        with ExitStack() as held:
            if stream or wait:
                held.enter_context(long_request(agent.ai_provider_id))
            turn = hosted.start_turn(actor=self.actor, agent=agent, arrived_at=arrival_of(request), **body)
            if stream:
                return event_stream(_frames(request, turn), held, {"Naturali-Generation-Id": turn.id})
            if wait:
                return _run_now(request, turn, _outcome)
            return _run_later(turn)

    @operation(
        "generateConversationMessage",
        "Have an agent answer in a conversation",
        body=ConversationGenerateSerializer,
        query=WaitSerializer,
        reply={200: ConversationOutcomeSerializer, 202: AcceptedSerializer},
    )
    def generate_in_conversation(self, request: Request, project_id: str, conversation_id: str) -> Response:
        conversation = access(Conversation, self.actor, conversation_id, Can.RUN)
        body = self.body(ConversationGenerateSerializer)
        wait = self.query(WaitSerializer)["wait"]
        agent = refer_to_agent(self.actor, body.pop("agent_id"))
        with ExitStack() as held:
            if wait:
                held.enter_context(long_request(agent.ai_provider_id))
            turn = hosted.start_conversation_turn(
                actor=self.actor,
                agent=agent,
                conversation=conversation,
                arrived_at=arrival_of(request),
                **body,
            )
            if wait:
                return _run_now(request, turn, _conversation_outcome)
            return _run_later(turn)

    @operation(
        "submitAgentToolOutputs",
        "Resume a turn with the results of its client tools",
        body=ToolOutputsSerializer,
        reply=OutcomeSerializer,
    )
    def submit_outputs(
        self, request: Request, project_id: str, agent_id: str, generation_id: str
    ) -> Response:
        turn = access_turn(self.actor, generation_id)
        if turn.generation.agent_id != agent_id:
            raise NotFound("This agent has no such turn.")
        given = self.body(ToolOutputsSerializer)["tool_outputs"]
        outputs = {each["tool_call_id"]: each["output"] for each in given}
        if len(outputs) < len(given):
            raise Invalid("tool_outputs has two outputs for one tool_call_id.", field="tool_outputs")
        flags = {each["tool_call_id"]: each.get("is_error") for each in given}
        with long_request(turn.agent.ai_provider_id if turn.agent else None):
            hosted.submit_tool_outputs(actor=self.actor, turn=turn, outputs=outputs, error_flags=flags)
            return Response(_outcome(run_turn(turn)))


def _run_now(request: Request, turn: Turn, describe: Callable[[Generation], dict[str, Any]]) -> Response:
    """A repeat is not run again, and the request that it repeats may still be under way."""
    if not turn.is_repeat:
        run_turn(turn, has_hung_up=partial(has_hung_up, request))
    elif turn.generation.status == Status.IN_PROGRESS:
        return _accepted(turn)
    return Response(describe(turn.generation))


def _run_later(turn: Turn) -> Response:
    if not turn.is_repeat:
        hosted.run_later(turn)
    return _accepted(turn)


def _accepted(turn: Turn) -> Response:
    return Response(
        {"status": "accepted", "generation_id": turn.id, "trace_id": turn.generation.trace_id}, status=202
    )


def _outcome(generation: Generation) -> dict[str, Any]:
    _raise_if_failed(generation)
    outcome: dict[str, Any] = {
        "id": generation.id,
        "trace_id": generation.trace_id,
        "status": generation.status,
    }
    if action := required_action(generation):
        outcome["required_action"] = action
    else:
        outcome["output"] = OutputSerializer(generation).data
    return for_its_caller(generation, outcome, "required_action", "output")


def _conversation_outcome(generation: Generation) -> dict[str, Any]:
    _raise_if_failed(generation)
    outcome: dict[str, Any] = {
        "trace_id": generation.trace_id,
        "status": generation.status,
        "content": generation.output_text,
        "message": None,
        "generation_id": generation.id,
        "model": generation.model or None,
    }
    if generation.reply_message:
        outcome["message"] = MessageSerializer(generation.reply_message).data
    if action := required_action(generation):
        outcome["required_action"] = action
    return for_its_caller(generation, outcome, "content", "message", "required_action")


def _raise_if_failed(generation: Generation) -> None:
    if generation.status == Status.FAILED:
        raise UpstreamError(generation.error, code="AI_PROVIDER_ERROR", generation_id=generation.id)


def _frames(request: Request, turn: Turn) -> Generator[bytes, None, None]:
    try:
        with closing(_texts(request, turn)) as batches:
            for texts in batches:
                yield b"".join(frame({"choices": [{"delta": {"content": text}}]}) for text in texts)
        outcome = _outcome(turn.generation)
    except Exception as error:
        yield frame({"error": as_service_error(error).message})
        return
    if "required_action" in outcome:
        yield frame({"choices": [{"delta": {}}], **outcome})
    elif turn.generation.finish_reason == REPLY_STOPPED:
        yield frame({"choices": [{"delta": {}, "finish_reason": REPLY_STOPPED}]})
    yield DONE


def _texts(request: Request, turn: Turn) -> Generator[list[str], None, None]:
    if not turn.is_repeat:
        yield from stream_turn(turn, has_hung_up=partial(has_hung_up, request))
    elif turn.generation.status == Status.IN_PROGRESS:
        raise UpstreamError(f"The turn {turn.id} with this idempotency_key is still running.")
    elif turn.generation.output_text:
        yield [turn.masker.reveal(turn.generation.output_text)]
