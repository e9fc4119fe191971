"""The turns API: an agent keeps its own model, and asks Naturali along the way."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from approvals.services.resuming import gate_to_run, hand_back
from memory import recall
from naturali.agents.selectors import refer_to_agent
from naturali.agents.services.conversations import resolve_conversation
from naturali.api.serializers import render
from naturali.api.views import Api, operation
from naturali.core.actor import Can
from naturali.core.errors import Conflict
from naturali.doors.serializers.turns import (
    BeginTurnSerializer,
    BegunTurnSerializer,
    CompleteTurnSerializer,
    FailTurnSerializer,
    GateAnswerSerializer,
    ReplyAnswerSerializer,
    ReplySerializer,
    ResultAnswerSerializer,
    ToolCallSerializer,
    ToolPauseSerializer,
    ToolResultSerializer,
)
from naturali.traces.serializers import GenerationDetailSerializer, for_its_caller
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.messages import CallRequest, read_chat
from naturali.turns.models import REPLY_STOPPED, Decision, Step, ToolCall
from naturali.turns.selectors import access_turn
from naturali.turns.shapes import require_tools
from naturali.turns.turn import Turn
from wiki.models import Firing
from wiki.runtime.rulesets import rules_of
from wiki.selectors.firings import RULES_STEP, firings_by_id, firings_on
from wiki.serializers.firings import FiringSerializer


class TurnsApi(Api):
    @operation("beginTurn", "Begin a turn", body=BeginTurnSerializer, reply={201: BegunTurnSerializer})
    def begin(self, request: Request, project_id: str) -> Response:
        self.actor.require(Can.RUN)
        body = self.body(BeginTurnSerializer)
        body["messages"] = read_chat(body["messages"])
        body["tools"] = require_tools(body.get("tools", []))
        agent = refer_to_agent(self.actor, body.pop("agent_id"))
        if reference := body.pop("conversation_id", ""):
            body["conversation"] = resolve_conversation(
                actor=self.actor,
                agent=agent,
                reference=reference,
                end_user=body.get("end_user", ""),
                tenant=body.get("tenant", ""),
            )
        turn_request = pipeline.TurnRequest(agent=agent, door=Door.TURNS_API, **body)
        turn = pipeline.begin_turn(actor=self.actor, request=turn_request)
        return Response(_begun(turn, is_new=not turn.is_repeat), status=201)

    @operation("getTurn", "Get a turn, with its instructions so far", reply=BegunTurnSerializer)
    def retrieve(self, request: Request, project_id: str, generation_id: str) -> Response:
        return Response(_begun(self._turn(generation_id)))

    @operation(
        "checkToolCall",
        "Ask whether a tool call may run",
        body=ToolCallSerializer,
        reply=GateAnswerSerializer,
    )
    def check_call(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn = self._turn(generation_id)
        body = self.body(ToolCallSerializer)
        if run_key := body.pop("run_key", ""):
            attempt = gate_to_run(turn, CallRequest(**body), run_key)
        else:
            attempt = pipeline.gate_call(turn, CallRequest(**body), may_be_retry=True)
        answer = render(GateAnswerSerializer, _gate_answer(turn, attempt))
        return Response(for_its_caller(turn.generation, answer, "arguments", "reason", "result"))

    @operation(
        "reportToolResult", "Report a tool's result", body=ToolResultSerializer, reply=ResultAnswerSerializer
    )
    def report_result(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn = self._turn(generation_id)
        body = self.body(ToolResultSerializer)
        added = pipeline.report_result(
            turn, body["tool_call_id"], body["output"], is_error=body.get("is_error")
        )
        answer = {"instructions": turn.masker.reveal(added), "firings": turn.just_kept(Firing)}
        return Response(render(ResultAnswerSerializer, answer))

    @operation(
        "reportToolPause",
        "Report that a tool has paused its run, and will be started again",
        body=ToolPauseSerializer,
        reply=BegunTurnSerializer,
    )
    def report_pause(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn = self._turn(generation_id)
        hand_back(turn, self.body(ToolPauseSerializer)["tool_call_id"])
        return Response(_begun(turn))

    @operation(
        "checkReply",
        "Ask whether the user may see a reply",
        body=ReplySerializer,
        reply=ReplyAnswerSerializer,
    )
    def check_reply(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn = self._turn(generation_id)
        body = self.body(ReplySerializer)
        message = {"role": "assistant", "content": body["content"]}
        checked = pipeline.check_reply(turn, message, is_final=not body["with_tool_calls"])
        answer = {
            "decision": Decision.BLOCK if checked.is_stopped else Decision.ALLOW,
            "reason": turn.masker.reveal(checked.reason),
            "firings": firings_by_id(turn.project_id, checked.firing_ids),
        }
        return Response(render(ReplyAnswerSerializer, answer))

    @operation(
        "completeTurn", "Complete a turn", body=CompleteTurnSerializer, reply=GenerationDetailSerializer
    )
    def complete(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn = self._turn(generation_id)
        body = self.body(CompleteTurnSerializer)
        messages = read_chat(body["messages"])
        if turn.generation.is_open:
            turn.note_usage(body.get("model", ""), **body.get("usage", {}))
        finish_reason = REPLY_STOPPED if body["reply_stopped"] else "stop"
        pipeline.complete_turn(turn, messages, finish_reason=finish_reason)
        return Response(render(GenerationDetailSerializer, turn.generation))

    @operation(
        "failTurn", "End a turn that has failed", body=FailTurnSerializer, reply=GenerationDetailSerializer
    )
    def fail(self, request: Request, project_id: str, generation_id: str) -> Response:
        turn = self._turn(generation_id)
        pipeline.fail_turn(turn, self.body(FailTurnSerializer)["error"])
        return Response(render(GenerationDetailSerializer, turn.generation))

    def _turn(self, generation_id: str) -> Turn:
        turn = access_turn(self.actor, generation_id)
        if turn.generation.door != Door.TURNS_API:
            raise Conflict("This turn was not begun through the turns API.", code="WRONG_DOOR")
        return turn


def _begun(turn: Turn, *, is_new: bool = False) -> dict[str, Any]:
    generation = turn.generation
    own = turn.just_kept(Firing) if is_new else firings_on(generation)
    carried = firings_by_id(turn.project_id, turn.step_from_begin(RULES_STEP).get("in_force", ()))
    begun = {
        "id": generation.id,
        "trace_id": generation.trace_id,
        "status": generation.status,
        "conversation_id": generation.conversation_id,
        "instructions": turn.transcript.instructions,
        "context": turn.transcript.context,
        "tools": pipeline.builtin_definitions(turn),
        "firings": [render(FiringSerializer, each) for each in own if each not in carried],
        "in_force": [render(FiringSerializer, each) for each in carried],
        "check_reply": pipeline.may_stop_replies(turn),
        "tool_names": turn.transcript.tool_names,
        "covered_tools": rules_of(turn).covered_tools(turn.facts),
        "memories": turn.step_from_begin(recall.STEP_KIND).get("hits", []),
        "reply": generation.output_text or None,
    }
    return for_its_caller(generation, begun, "instructions", "context", "reply")


def _gate_answer(turn: Turn, attempt: ToolCall) -> dict[str, Any]:
    if attempt.decision == Decision.HOLD and attempt.made:  # handed out by /release in the meantime
        attempt.decision = Decision.HANDLED
        if not attempt.outcome:
            attempt.result = {"status": "already_released", "approval_id": attempt.approval_id}
    answer = {
        "decision": attempt.decision,
        "reason": attempt.reason,
        "approval_id": attempt.approval_id,
        "firings": _firings_on_call(turn, attempt),
    }
    if attempt.decision == Decision.ALLOW:
        return {**answer, "arguments": attempt.final_arguments, "result": None}
    return {**answer, "arguments": None, "result": pipeline.model_result(attempt)}


def _firings_on_call(turn: Turn, attempt: ToolCall) -> list[Firing]:
    was_just_decided = any(step.data.get("call") == attempt.pk for step in turn.just_kept(Step))
    if was_just_decided:
        return [firing for firing in turn.just_kept(Firing) if firing.call_id == attempt.pk]
    return firings_on(turn.generation, str(attempt.pk))
