"""Calling a model: one request, and its whole reply."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from naturali.agents import chat
from naturali.agents.answers import MAX_REPLY_BYTES, TooLong
from naturali.agents.chat import Events, Json, Line, ProviderError
from naturali.agents.dialects import dialect_for
from naturali.agents.dialects.base import ERROR, Assembler, Dialect, Reply
from naturali.agents.models import Provider
from naturali.agents.spans import describe_model_call
from naturali.core import clock
from naturali.core.generators import drain
from naturali.core.text import dump_json, shorten, text_of
from naturali.telemetry import tracing
from naturali.telemetry.spans import TraceContext

_MEASURED_EVERY = MAX_REPLY_BYTES // 4  # bytes of events, most of which are their envelopes


def ask(
    provider: Provider,
    system: str,
    user: str,
    *,
    timeout_seconds: float = 60,
    retries: int = 2,
    trace_context: TraceContext | None = None,
) -> str:
    """One answer without tools, for background work. Read JSON out of it with `naturali.core.replies`."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    line = Line(provider, timeout_seconds=timeout_seconds, retries=retries, trace_context=trace_context)
    return answer_to(line, messages, {"model": provider.default_model})


def answer_to(line: Line, messages: Sequence[Json], parameters: Json) -> str:
    dialect = dialect_for(line.provider, parameters["model"])
    reply = drain(call(line, dialect, dialect.body(dialect.own_request(messages, [], parameters))))
    if reply.finish_reason == ERROR:
        raise ProviderError(describe_failure(line.provider, reply))
    return "\n".join(text_of(message.get("content")) for message in dialect.project(reply.items))


def call(line: Line, dialect: Dialect, body: Json) -> Generator[Events, None, Reply]:
    """Yields the provider's events, if the body asks for a stream."""
    describe = partial(describe_model_call, line.provider, dialect, body, started_at=clock.now())
    try:
        reply = yield from _call(line, dialect, body)
    except BaseException as error:
        tracing.export(line.trace_context, partial(describe, error), line.mask)
        raise
    tracing.export(line.trace_context, partial(describe, reply), line.mask)
    return reply


def _call(line: Line, dialect: Dialect, body: Json) -> Generator[Events, None, Reply]:
    whole: Any
    if body.get("stream") is True:
        whole = yield from _streamed(line, dialect, body)
    else:
        whole = chat.send(line, dialect, dialect.path, body)
    try:
        return dialect.read_reply(whole)
    except ValueError as error:
        raise ProviderError(
            f"{line.provider.name} sent something that is not {dialect.title}: {error}"
        ) from None


def describe_failure(provider: Provider, reply: Reply) -> str:
    return f"{provider.name} failed while it wrote its reply. {shorten(reply.error, 500)}".strip()


def _streamed(line: Line, dialect: Dialect, body: Json) -> Generator[Events, None, Json]:
    assembler, name = dialect.assembler(), line.provider.name
    unmeasured = 0
    with closing(chat.stream(line, dialect, dialect.path, body)) as batches:
        for events, size in batches:
            added = _add_all(assembler, events)
            unmeasured += size
            if unmeasured > _MEASURED_EVERY:
                _check_size(assembler, name)
                unmeasured = 0
            yield events[:added]
            if added < len(events):
                raise ProviderError(f"{name} sent a chunk that is no part of {dialect.title}.")
    _check_size(assembler, name)
    if (whole := assembler.body()) is None:
        raise ProviderError(f"{name} stopped before its reply was finished.")
    return whole


def _add_all(assembler: Assembler, events: Events) -> int:
    """The number of events before the first that makes no sense."""
    for number, event in enumerate(events):
        try:
            assembler.add(event)
        except (AttributeError, KeyError, TypeError):
            return number
    return len(events)


def _check_size(assembler: Assembler, provider_name: str) -> None:
    if len(dump_json(assembler.so_far())) > MAX_REPLY_BYTES:
        raise ProviderError(f"{provider_name} failed: {TooLong(MAX_REPLY_BYTES)}")
