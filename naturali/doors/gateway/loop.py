"""The model loop behind the gateway, where the client runs every tool but the built-in ones."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from approvals.arguments import adopt_values
from approvals.models import Approval
from approvals.selectors import awaits_news, customer_wrote_since_approval, ready_to_run
from naturali.agents.chat import Json, Line
from naturali.agents.dialects.base import ERROR, FILTERED, STOP, TOOL_CALLS, Answer
from naturali.core import clock
from naturali.core.text import as_text
from naturali.doors.gateway.answers import hold_notice, last_message, last_reply_of, own_answer_id
from naturali.doors.gateway.results import mint_call_id
from naturali.doors.gateway.tools import builtin_tools_for, client_tool_names
from naturali.turns import pipeline, repeats
from naturali.turns.driving.loop import Ending, ModelLoop, result_message
from naturali.turns.driving.model_calls import ModelReply, ModelRequest
from naturali.turns.messages import CallRequest, Message, call_message, requested_calls
from naturali.turns.models import Decision, Outcome, ToolCall
from naturali.turns.turn import Turn
from naturali.turns.upstream import finding, notes
from naturali.turns.upstream.log import Log

# A round is hidden if none of its calls is for the client. After these, the model must answer in words.
MAX_HIDDEN_ROUNDS = 4
# Pydantic AI takes a structured answer as a call to this, and sends no result.
_OUTPUT_TOOL = re.compile(r"final_result(_\w+)?")
_OWN_FINISH_REASONS = {Ending.GAVE_UP: STOP, Ending.STOPPED: FILTERED}


@dataclass(frozen=True)
class Client:
    has_hung_up: Callable[[], bool]
    is_retrying: bool  # it says that it has sent this request before


class AnsweredBefore(Exception):
    """An earlier try of this very request has finished in the meantime, with calls for the client."""

    def __init__(self, earlier_try: Turn) -> None:
        super().__init__("The client repeated a request, and got the calls of its earlier try.")
        self.earlier_try = earlier_try


class GatewayLoop(ModelLoop):
    last_words = "I'm sorry, I can't do that right now."
    answer: Answer  # once it has run

    def __init__(self, turn: Turn, log: Log, line: Line, client: Client) -> None:
        super().__init__(turn, log, max_rounds=MAX_HIDDEN_ROUNDS + 1)
        # A conversation that the provider keeps gets the reply anyway, so our copy of it has to as well.
        if log.asked.is_streamed or not log.asked.conversation_id:
            line = replace(line, watch=partial(pipeline.require_client, turn, client.has_hung_up))
        self._line, self._client, self._dialect = line, client, log.dialect
        self._provider_ids: dict[str, str] = {}  # by ours; empty for a call that we wrote
        self._own_calls: list[Json] = []
        edited = [attempt for attempt in turn.allowed_calls if attempt.edited_arguments is not None]
        results = {
            attempt.call_id: turn.masker.reveal(result_message(attempt)["content"]) for attempt in edited
        }
        log.follow(turn.id, builtin_tools_for(turn, log.dialect, log.asked), results)
        pipeline.keep_answering(turn, log.record.head.builtin_tools)

    def next_request(self) -> ModelRequest:
        parameters = dict(self.log.asked.parameters)
        if self.rounds == MAX_HIDDEN_ROUNDS:
            parameters["tool_choice"] = self._dialect.no_calls
        elif self.rounds and self._would_force_a_stopped_call():
            parameters["tool_choice"] = self._dialect.unforced(parameters["tool_choice"])
        return ModelRequest(self._line, parameters)

    def require_caller(self, message: Message) -> None:
        pipeline.require_client(self.turn, self._client.has_hung_up)
        if not self._client.is_retrying:
            return
        # Behind some proxies we do not see a client leave, so the try that it gave up on may have gone on.
        turn = self.turn.generation
        if earlier_try := repeats.find_undelivered(turn.project_id, turn.repeat_key, clock.now()):
            raise AnsweredBefore(earlier_try)

    def opening_calls(self) -> list[CallRequest]:
        """An approved call is delivered without asking the model, unless the customer has written since."""
        tool_types = _types_by_name(self._dialect.tools(self.log.asked))
        for item in ready_to_run(self.turn, self._callable_tools(but=[Decision.BLOCK])):
            if not customer_wrote_since_approval(item):
                return self._call_again(item, tool_types[item.tool_name])
        return []

    def calls_to_gate(self, message: Message) -> list[CallRequest]:
        """Our ids replace the model's, in the transcript too."""
        for number, call in enumerate(message["tool_calls"], start=len(self.turn.attempts)):
            ours = mint_call_id(self.turn, number)
            self._provider_ids[ours], call["id"] = call["id"], ours
        return requested_calls(message)

    def run_call(self, attempt: ToolCall) -> None:
        """The client reports nothing of an output tool, so that its call would stay in doubt."""
        if _OUTPUT_TOOL.fullmatch(attempt.name):
            pipeline.record_result(self.turn, attempt, "Given to the client.", is_error=False)

    def tell_model(self, attempt: ToolCall) -> None:
        result = self.turn.masker.reveal(result_message(attempt)["content"])
        if provider_id := self._provider_ids[attempt.call_id]:
            is_error = attempt.decision == Decision.BLOCK or attempt.outcome == Outcome.FAILED
            item = self._dialect.result_of(
                self.replies[-1].native.items, provider_id, result, is_error=is_error
            )
            self.log.add_hidden(item)
        else:
            note = notes.not_released(attempt.name, self.turn.masker.reveal(attempt.arguments), result)
            self.log.add_hidden(*self._dialect.write([{"role": "user", "content": note}]))

    def answer_in(self, reply: ModelReply) -> Message | None:
        for call in requested_calls(reply.message):
            if _OUTPUT_TOOL.fullmatch(call.name):
                return {"role": "assistant", "content": as_text(call.arguments)}
        return None

    def save_log(self, ending: Ending) -> None:
        calls = list(map(self._call_for_client, self.left_for_caller))
        self.answer = answer = self._answer_with(calls, ending)
        if self._failed_in_stored_conversation():
            finding.save_log(self.turn, self.log, is_answered=False)
            return
        ids = {attempt.call_id: self._provider_ids[attempt.call_id] for attempt in self.left_for_caller}
        self.log.deliver(answer.items, ids, has_hold=bool(answer.extras) or awaits_news(self.turn))
        if self.turn.generation.repeat_key:
            self.log.record.last_answer = {"id": answer.id, "calls": calls}
        item_ids = [str(item["id"]) for item in answer.items if item.get("id")]
        finding.save_log(self.turn, self.log, is_answered=True, ids=[answer.id, *item_ids])

    def save_unanswered(self) -> None:
        """The hidden rounds of a request that failed, for its retry. In a stored conversation they stay anyway."""
        if self.replies and self.log.ends_with_input:
            with self.turn.saving():
                self.turn.lock()
                finding.save_log(self.turn, self.log, is_answered=False)

    def _failed_in_stored_conversation(self) -> bool:
        """The client will send its input again, and the provider must not get it twice."""
        has_failed = bool(self.replies) and self.replies[-1].native.finish_reason == ERROR
        return has_failed and bool(self.log.asked.conversation_id) and self.log.ends_with_input

    def _would_force_a_stopped_call(self) -> bool:
        is_forced = self._dialect.tool_choice(self.log.asked.parameters) in ("required", "named")
        return is_forced and not self._callable_tools(but=[Decision.HOLD, Decision.BLOCK])

    def _callable_tools(self, *, but: Collection[str]) -> set[str]:
        """Those of the client's that its tool choice allows, and that met neither decision in this turn."""
        asked = self.log.asked
        offered = client_tool_names(self._dialect, asked)
        stopped = {attempt.name for attempt in self.turn.attempts if attempt.decision in but}
        return {name for name in offered if self._dialect.may_call(asked.parameters, name)} - stopped

    def _call_again(self, item: Approval, tool_type: str | None) -> list[CallRequest]:
        adopt_values(self.turn, item)
        message = _message_calling(tool_type, item.tool_name, self.turn.masker.reveal(item.final_arguments))
        self.turn.transcript.output.append(message)
        calls = self.calls_to_gate(message)
        self._own_calls.append(self._dialect.own_call(self.log.asked, message["tool_calls"][0]))
        is_of_this_turn = item.generation_id == self.turn.id
        if item.generation and not is_of_this_turn and (held := finding.found_with(item.generation)):
            self.log.recall_answer(held.record)
        return calls

    def _call_for_client(self, attempt: ToolCall) -> Json:
        """With its reviewer's edit."""
        ours, theirs = attempt.call_id, self._provider_ids[attempt.call_id]
        edited = self.turn.masker.reveal(attempt.edited_arguments)
        if not theirs:
            return self._dialect.call_item(self._own_calls, ours, edited)
        call = self._dialect.call_item(self.replies[-1].native.items, theirs, edited)
        return self._dialect.renamed(call, {theirs: ours})

    def _answer_with(self, calls: list[Json], ending: Ending) -> Answer:
        """It has the id that its stream began with."""
        first = next(iter(self.shown or self.replies[-1:]), None)
        answer_id = str((first and first.native.body.get("id")) or own_answer_id(self.turn, self.log))
        shown = [item for reply in self.shown for item in self._dialect.without_calls(reply.native.items)]
        added, finish_reason = calls, TOOL_CALLS if calls else ""
        if ending in _OWN_FINISH_REASONS:
            added = self._dialect.own_words(last_message(self.turn)["content"], answer_id)
            finish_reason = _OWN_FINISH_REASONS[ending]
        return Answer(
            answer_id, shown, added, finish_reason, last_reply_of(self.replies), hold_notice(self.turn)
        )


def _types_by_name(tools: list[Json]) -> dict[str, str | None]:
    types = {}
    for tool in tools:
        if definition := tool.get("function", tool.get("custom")):  # a provider's own tool has neither
            types[definition["name"]] = tool.get("type")
    return types


def _message_calling(tool_type: str | None, name: str, arguments: Json) -> Message:
    message = call_message("", name, arguments)
    if tool_type == "custom":
        custom = {"name": name, "input": arguments.get("input")}
        message["tool_calls"] = [{"id": "", "type": "custom", "custom": custom}]
    return message
