"""The turns API: an agent keeps its own model, and asks Naturali at three points."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.recall import recalled_in
from memory.serializers.search import HitSerializer
from naturali.agents.selectors import refer_to_agent
from naturali.agents.services.conversations import resolve_conversation
from naturali.api.fields import Json, JsonObject, OptionalText, Owner, Text, error_flag_field
from naturali.api.serializers import Shape, render
from naturali.api.views import Api, operation
from naturali.core.actor import Can
from naturali.core.errors import Conflict
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH
from naturali.doors.serializers.messages import TurnOptionsSerializer, messages_field
from naturali.traces.serializers import GenerationDetailSerializer
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.messages import CallRequest
from naturali.turns.models import Decision, ToolCall
from naturali.turns.selectors import access_turn
from naturali.turns.turn import Turn
from wiki.selectors.firings import firings_on
from wiki.serializers.firings import FiringSerializer


class BeginTurnSerializer(TurnOptionsSerializer):
    agent_id = Text()
    messages = messages_field()
    tools = serializers.ListField(child=JsonObject(), required=False, help_text="In OpenAI's format.")
    conversation_id = Owner(help_text="One of ours, or any string of your own.")


class BegunTurnSerializer(Shape):
    id = Text()
    trace_id = Text()
    conversation_id = OptionalText()
    instructions = Text(allow_blank=True, help_text="Add this to your system prompt, after your own.")
    context = Text(allow_blank=True, help_text="Recalled text. Give it as a user message.")  # type: ignore[assignment]
    tools = serializers.ListField(child=JsonObject(), help_text="Built-in tools to offer beside your own.")
    firings = FiringSerializer(many=True)
    memories = HitSerializer(many=True)


class ToolCallSerializer(Shape):
    id = Text(max_length=OWNER_LENGTH)
    name = Text(max_length=NAME_LENGTH)
    arguments = Json(allow_null=False, help_text="An object, or the JSON text that the model wrote.")
    assistant_text = OptionalText(help_text="What the message that holds the call says.")
    parallel_calls = serializers.IntegerField(
        default=1, min_value=1, max_value=10_000, help_text="How many calls that message holds."
    )


class GateAnswerSerializer(Shape):
    decision = serializers.ChoiceField([value for value in Decision.values if value != Decision.UNGATED])
    arguments = Json(help_text="With `allow`: the arguments to run, which a reviewer may have edited.")
    reason = OptionalText()
    approval_id = OptionalText()
    result = Json(help_text="Unless the call is allowed: what to give the model as its result.")
    firings = FiringSerializer(many=True)


class ToolResultSerializer(Shape):
    tool_call_id = Text()
    output = Json()
    is_error = error_flag_field()


class ResultAnswerSerializer(Shape):
    instructions = Text(
        allow_blank=True, help_text="Add this to the system prompt: event rules, or a reviewer's edit."
    )
    firings = FiringSerializer(many=True)


class ReportedUsageSerializer(Shape):
    input_tokens = serializers.IntegerField(default=0, min_value=0, max_value=2**31)
    output_tokens = serializers.IntegerField(default=0, min_value=0, max_value=2**31)


class CompleteTurnSerializer(Shape):
    messages = messages_field(allow_empty=True)
    model = OptionalText(max_length=NAME_LENGTH, help_text="For the trace.")
    usage = ReportedUsageSerializer(required=False, help_text="For the trace.")


class TurnsApi(Api):
    @operation("beginTurn", "Begin a turn", body=BeginTurnSerializer, reply={201: BegunTurnSerializer})
    def begin(self, request: Request, project_id: str) -> Response:
        self.actor.require(Can.RUN)
        body = self.body(BeginTurnSerializer)
        agent = refer_to_agent(self.actor, body.pop("agent_id"))
        if reference := body.pop("conversation_id", ""):
            owner = {name: body.get(name, "") for name in ("end_user", "tenant")}
            body["conversation"] = resolve_conversation(actor=self.actor, reference=reference, **owner)
        turn_request = pipeline.TurnRequest(agent=agent, door=Door.TURNS_API, **body)
        turn = pipeline.begin_turn(actor=self.actor, request=turn_request)
        return Response(_begun(turn), status=201)

    @operation(
        "checkToolCall",
        "Ask whether a tool call may run",
        body=ToolCallSerializer,
        reply=GateAnswerSerializer,
    )
    def check_call(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn = self._turn(generation_id)
        attempt = pipeline.gate_call(turn, CallRequest(**self.body(ToolCallSerializer)), may_be_retry=True)
        return Response(render(GateAnswerSerializer, _answer(attempt)))

    @operation(
        "reportToolResult", "Report a tool's result", body=ToolResultSerializer, reply=ResultAnswerSerializer
    )
    def report_result(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn, body = self._turn(generation_id), self.body(ToolResultSerializer)
        known = {firing.pk for firing in firings_on(turn.id)}
        added = pipeline.report_result(
            turn, body["tool_call_id"], body["output"], is_error=body.get("is_error")
        )
        firings = [firing for firing in firings_on(turn.id) if firing.pk not in known]
        return Response(render(ResultAnswerSerializer, {"instructions": added, "firings": firings}))

    @operation(
        "completeTurn", "Complete a turn", body=CompleteTurnSerializer, reply=GenerationDetailSerializer
    )
    def complete(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn, body = self._turn(generation_id), self.body(CompleteTurnSerializer)
        if turn.generation.is_open:
            turn.note_usage(body.get("model", ""), **body.get("usage", {}))
        pipeline.complete_turn(turn, body["messages"])
        return Response(render(GenerationDetailSerializer, turn.generation))

    def _turn(self, generation_id: str) -> Turn:
        turn = access_turn(self.actor, generation_id)
        if turn.generation.door != Door.TURNS_API:
            raise Conflict("This turn was not begun through the turns API.", code="WRONG_DOOR")
        return turn


def _begun(turn: Turn) -> dict[str, Any]:
    generation = turn.generation
    return {
        "id": generation.id,
        "trace_id": generation.trace_id,
        "conversation_id": generation.conversation_id,
        "instructions": turn.transcript.instructions,
        "context": turn.transcript.context,
        "tools": pipeline.builtin_definitions(turn),
        "firings": [render(FiringSerializer, firing) for firing in firings_on(generation.id)],
        "memories": recalled_in(generation),
    }


def _answer(attempt: ToolCall) -> dict[str, Any]:
    allowed = attempt.decision == Decision.ALLOW
    if attempt.decision == Decision.HOLD and attempt.made:  # handed out by /release in the meantime
        attempt.decision = Decision.HANDLED
        if not attempt.outcome:
            attempt.result = {"status": "already_released", "approval_id": attempt.approval_id}
    return vars(attempt) | {
        "arguments": attempt.final_arguments if allowed else None,
        "result": None if allowed else pipeline.model_result(attempt),
        "firings": firings_on(attempt.generation_id, str(attempt.pk)),
    }
