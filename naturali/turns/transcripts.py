"""A turn's record, in the forms that the API gives."""

from collections.abc import Iterator
from copy import copy
from typing import Any

from naturali.core.text import as_text, dump_json, text_of
from naturali.turns.driving.prompts import received_message, sent_prompt
from naturali.turns.messages import SYSTEM_ROLES, CallRequest, WrittenCall, written_calls
from naturali.turns.models import Decision, Generation, Outcome, Step
from naturali.turns.parts.reading import read_together
from naturali.turns.tool_results import ToolResult

MAX_WHOLE_PROMPTS = 1024 * 1024  # bytes, in one trace
_CALL_COLUMNS = (
    "call_id",
    "name",
    "arguments",
    "edited_arguments",
    "decision",
    "reason",
    "approval_id",
    "result",
    "outcome",
)


def transcript_of(generation: Generation) -> dict[str, Any]:
    output = generation.transcript.output
    calls = written_calls(output)
    steps: list[dict[str, Any]] = []
    for index, message in enumerate(output):
        if message["role"] == "assistant":
            its_calls = [call for call in calls if call.message_index == index]
            steps.append(_step(len(steps), message.get("content"), its_calls))
    return {
        "generation_id": generation.id,
        "input": [message for message in generation.transcript.input if message["role"] not in SYSTEM_ROLES],
        "steps": steps,
        "output": generation,
    }


def _step(index: int, content: Any, calls: list[WrittenCall]) -> dict[str, Any]:
    return {
        "index": index,
        "text": text_of(content),
        "tool_calls": [_call(call.request) for call in calls],
        "tool_results": [_result(call.request, call.result) for call in calls if call.result],
    }


def _call(request: CallRequest) -> dict[str, Any]:
    return {"id": request.id, "tool_name": request.name, "args": request.arguments}


def _result(request: CallRequest, result: ToolResult) -> dict[str, Any]:
    return {
        "tool_call_id": request.id,
        "tool_name": request.name,
        "result": result.value,
        "error": _error(result),
    }


def _error(result: ToolResult) -> str | None:
    if result.outcome == Outcome.SUCCEEDED:
        return None
    if isinstance(result.value, dict) and result.value.get("status") == Decision.HOLD:
        return None  # it has not succeeded, but nothing went wrong
    if isinstance(result.value, dict) and result.value.get("error"):
        return as_text(result.value["error"])
    return as_text(result.value)


def steps_with_data(generation: Generation) -> Iterator[tuple[Step, dict[str, Any]]]:
    """Each prompt repeats the one before, so past `MAX_WHOLE_PROMPTS` a model call shows only what is new in it."""
    size, last_call = 0, None
    for step in generation.steps.all():
        data = shown = _step_data(copy(step))  # the step would keep the prompt that it reads
        if step.kind == "turns.model" and data:
            if last_call and size > MAX_WHOLE_PROMPTS:
                shown = _news_in(data, last_call)
            size, last_call = size + len(dump_json(shown)), data
        yield step, shown


def _news_in(call: dict[str, Any], last_call: dict[str, Any]) -> dict[str, Any]:
    known, parameters = set(map(dump_json, last_call["messages"])), last_call["parameters"]
    return call | {
        "messages": [message for message in call["messages"] if dump_json(message) not in known],
        "parameters": {
            name: value for name, value in call["parameters"].items() if parameters.get(name) != value
        },
        "sent": {name: value for name, value in call["sent"].items() if name != "input"},
        "only_what_is_new": True,
    }


def _step_data(step: Step) -> dict[str, Any]:
    """The pipeline's own steps point to rows and do not copy them. This fills them in."""
    generation = step.generation
    if generation.erased_at:
        return {}
    match step.kind:
        case "turns.input":
            return {"text": generation.user_text, "events": generation.events}
        case "turns.model":
            return _model_call_data(step)
        case "turns.call":
            return dict(generation.calls.values(*_CALL_COLUMNS).get(pk=step.data["call"]))
        case "turns.reply":
            return {"text": generation.output_text}
        case "turns.error":
            return {"error": generation.error}
    return dict(step.data)


def _model_call_data(step: Step) -> dict[str, Any]:
    read_together(step, Step.VALUES)
    data = {**step.data, "parameters": step.parameters}
    if "input" in data["sent"]:
        data["sent"] = {**data["sent"], "input": step.input}
    return {**data, "messages": sent_prompt(step), "reply": received_message(step)}
