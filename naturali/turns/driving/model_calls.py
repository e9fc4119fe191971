"""One call to the agent's model within a turn."""

from collections.abc import Generator
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime

from naturali.agents import asking
from naturali.agents.chat import Events, Json, Line, ProviderError
from naturali.agents.dialects import COMPLETIONS
from naturali.agents.dialects.base import ERROR, FILTERED, LENGTH, REFUSAL, Dialect, Reply, Request
from naturali.agents.models import Agent, Provider
from naturali.agents.selectors import provider_with_key
from naturali.core import clock
from naturali.core.errors import Invalid
from naturali.turns.driving.prompts import mark_sent, prompt_lines
from naturali.turns.messages import Message, check_messages
from naturali.turns.turn import Turn
from naturali.turns.upstream import gemini
from naturali.turns.upstream.log import Log

_CREDENTIALS = ("authorization", "authorization_token", "headers")


@dataclass(frozen=True, slots=True)
class ModelRequest:
    line: Line
    parameters: Json  # the body, but for the prompt and the built-in tools


@dataclass(frozen=True, slots=True)
class ModelReply:
    native: Reply
    message: Message  # as the transcript is to hold it

    @property
    def has_calls(self) -> bool:
        return bool(self.message.get("tool_calls"))

    @property
    def broke_off(self) -> bool:
        """Its calls, if it has any, may be only half written."""
        finish_reason = self.native.finish_reason
        return finish_reason == ERROR or (self.has_calls and finish_reason in (LENGTH, REFUSAL, FILTERED))


def provider_of(agent: Agent | None) -> Provider:
    if agent and not Agent.ai_provider.is_cached(agent):
        agent.ai_provider = provider_with_key(agent)
    if agent is None or agent.ai_provider is None:
        message = "This agent has no AI provider. Give it one, or send its turns through the turns API."
        raise Invalid(message, code="AGENT_HAS_NO_PROVIDER")
    return agent.ai_provider


def call_model(turn: Turn, log: Log, request: ModelRequest) -> Generator[Events, None, ModelReply]:
    """Yields the events, if streaming. The loop decides what becomes of the reply.

    If the provider refuses something that is our doing, it is asked once more without that.
    """
    log.tell(turn.id, turn.transcript.instructions, turn.masker.reveal(turn.transcript.context))
    with_usage = replace(request, parameters=log.dialect.asking_for_usage(request.parameters))
    try:
        return (yield from _call(turn, log, with_usage))
    except ProviderError as error:
        refuses_usage = with_usage != request and error.refuses("stream_options")
        if not refuses_usage and not (error.refuses("thinking") and log.drop_thinking()):
            raise
    return (yield from _call(turn, log, request))


def _call(turn: Turn, log: Log, request: ModelRequest) -> Generator[Events, None, ModelReply]:
    started, dialect, provider = clock.now(), log.dialect, request.line.provider
    model = request.parameters["model"]
    sent = log.request(request.parameters)
    if dialect is COMPLETIONS and gemini.is_gemini(provider, model):
        sent = replace(sent, items=gemini.adapt(sent.items))
    data = {"provider": provider.name, "sent": mark_sent(turn.transcript, turn.withheld, dialect)}
    line = replace(request.line, trace_context=turn.generation.trace_context, mask=turn.masker.mask)
    try:
        reply = yield from asking.call(line, dialect, turn.masker.reveal(dialect.body(sent)))
        message = _message_of(dialect, reply)
    except ProviderError as error:
        _add_step(turn, dialect, sent, data | {"error": error.message}, started)
        raise
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    turn.note_usage(str(reply.body.get("model") or model), **usage)
    _add_step(turn, dialect, sent, data | {"finish_reason": reply.finish_reason, "usage": usage}, started)
    return ModelReply(reply, message)


def _add_step(turn: Turn, dialect: Dialect, sent: Request, data: Json, started: datetime) -> None:
    prompt_fields = (dialect.items_field, dialect.system_field)
    parameters = {name: value for name, value in dialect.body(sent).items() if name not in prompt_fields}
    for field in ("tools", "mcp_servers"):
        if isinstance(parameters.get(field), list):
            parameters[field] = list(map(_without_credentials, parameters[field]))
    values = {"parameters": parameters, "input": prompt_lines(sent)}
    turn.add_step("turns.model", "Model call", data, since=started, failed="error" in data, values=values)


def _without_credentials(tool: Json) -> Json:
    """A provider that calls an MCP server is given its key, which whoever reads traces must not get."""
    return tool | {name: "[hidden]" for name in _CREDENTIALS if tool.get(name)}


def _message_of(dialect: Dialect, reply: Reply) -> Message:
    try:
        check_messages(dialect.project(reply.items), field="reply")
    except Invalid as error:
        raise ProviderError(f"The model's answer is not {dialect.title}: {error.message}") from None
    messages = dialect.project(dialect.for_history(reply.items, {}))
    if dialect is COMPLETIONS:  # all that the user may see or hear stays on record
        messages = [{name: value for name, value in reply.items[0].items() if value or name == "content"}]
    return deepcopy(messages[0]) if messages else {"role": "assistant", "content": None}
