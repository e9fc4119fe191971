"""One call to the agent's model within a turn, for the doors where Naturali makes it."""

from collections.abc import Generator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from naturali.agents import chat
from naturali.agents.chat import Json, ProviderError
from naturali.agents.models import Agent, Provider
from naturali.core import clock
from naturali.core.errors import Invalid
from naturali.core.ids import new_id
from naturali.turns.driving import gemini
from naturali.turns.driving.assembly import Assembly
from naturali.turns.messages import Message, build_prompt, check_messages
from naturali.turns.models import Step, Transcript
from naturali.turns.turn import Turn


@dataclass(frozen=True, slots=True)
class ModelRequest:
    provider: Provider
    parameters: Json  # the request's body without its messages, which come from the transcript
    _: KW_ONLY
    stream: bool
    timeout_seconds: float = chat.MODEL_TIMEOUT_SECONDS
    retries: int = 2


@dataclass(frozen=True, slots=True)
class ModelReply:
    completion: Json  # whole, as the provider sent it
    message: Message  # as it stands in the transcript
    finish_reason: str

    @property
    def has_calls(self) -> bool:
        return bool(self.message.get("tool_calls"))


def provider_of(agent: Agent | None) -> Provider:
    if agent is None or agent.ai_provider is None:
        message = "This agent has no AI provider. Give it one, or send its turns through the turns API."
        raise Invalid(message, code="AGENT_HAS_NO_PROVIDER")
    return agent.ai_provider


def call_model(turn: Turn, request: ModelRequest) -> Generator[Json, None, ModelReply]:
    """Yields the chunks, if streaming. The reply's message joins the transcript."""
    provider, parameters = request.provider, request.parameters
    transcript, started = turn.transcript, clock.now()
    # The prompt is a prefix of what the transcript holds in the end, so two lengths record it exactly.
    sent = {"outputs": len(transcript.output), "instructions": len(transcript.instructions)}
    sent["gemini"] = gemini.is_gemini(provider, parameters["model"])
    body = {**parameters, "messages": _prompt(transcript, transcript.input, sent)}
    data: Json = {"provider": provider.name, "parameters": None, "sent": sent}
    add_step = partial(turn.add_step, "turns.model", "Model call", since=started, parameters=parameters)
    try:
        completion = yield from _send(request, body)
        choice = completion["choices"][0]
        choice["message"] = _usable(choice["message"])
    except ProviderError as error:
        add_step(data | {"error": error.message}, failed=True)
        raise
    transcript.output.append(_for_history(choice["message"]))
    data |= {"finish_reason": choice.get("finish_reason"), "usage": _count(turn, completion, parameters)}
    add_step(data)
    return ModelReply(completion, transcript.output[-1], str(choice.get("finish_reason") or "stop"))


def sent_prompt(step: Step) -> list[Message]:
    """The exact messages that a `turns.model` step sent."""
    transcript, sent = step.generation.transcript, step.data["sent"]
    return _prompt(transcript, step.input if "input" in sent else transcript.input, sent)


def model_reply(step: Step) -> Message | None:
    """The message that a `turns.model` step got back."""
    rest = step.generation.transcript.output[step.data["sent"]["outputs"] :]
    return rest[0] if rest and not step.failed else None


def _prompt(transcript: Transcript, input: list[Message], sent: Json) -> list[Message]:
    instructions = transcript.instructions[: sent["instructions"]]
    messages = build_prompt(input, instructions, transcript.context)
    messages += transcript.output[: sent["outputs"]]
    return gemini.adapt(messages) if sent["gemini"] else messages


def _send(request: ModelRequest, body: Json) -> Generator[Json, None, Json]:
    provider, timeout, retries = request.provider, request.timeout_seconds, request.retries
    if not request.stream:
        return chat.complete(provider, body, timeout_seconds=timeout, retries=retries)
    assembly = Assembly()
    for chunk in chat.stream(provider, body, timeout_seconds=timeout, retries=retries):
        try:
            assembly.add(chunk)
        except (AttributeError, TypeError):
            raise ProviderError(f"{provider.name} sent a chunk that is not in OpenAI's format.") from None
        yield chunk
    if assembly.finish_reason is None:
        raise ProviderError(f"{provider.name} stopped before its reply was finished.")
    return assembly.completion()


def _usable(message: Message) -> Message:
    """Some servers leave call ids out, or give two calls the same one."""
    message = {**message, "role": "assistant"}
    calls = message.get("tool_calls")
    taken: list[Any] = []
    for call in calls if isinstance(calls, list) else []:
        if isinstance(call, dict):
            if not call.get("id") or call["id"] in taken:
                call["id"] = new_id("call")
            taken.append(call["id"])
    try:
        return check_messages([message], field="reply")[0]
    except Invalid as error:
        raise ProviderError(f"The model's answer is not in OpenAI's format: {error.message}") from None


def _for_history(message: Message) -> Message:
    """Strict servers refuse the empty fields of their own replies when these are sent back."""
    return {key: value for key, value in message.items() if value or key == "content"}


def _count(turn: Turn, completion: Json, parameters: Json) -> dict[str, int]:
    reported = completion["usage"] if isinstance(completion.get("usage"), dict) else {}
    counts = (reported.get("prompt_tokens"), reported.get("completion_tokens"))
    read, written = (count if isinstance(count, int) and 0 < count < 2**31 else 0 for count in counts)
    turn.note_usage(str(completion.get("model") or parameters["model"]), read, written)
    return {"input_tokens": read, "output_tokens": written}
