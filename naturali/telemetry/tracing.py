"""Whether this process exports spans, and when. While it does not, nothing here loads the SDK or describes a span."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING

from django.core.exceptions import MiddlewareNotUsed
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponseBase

from naturali.telemetry.options import Unsupported, read_options
from naturali.telemetry.spans import Headers, Mask, Span, TraceContext

if TYPE_CHECKING:
    from naturali.telemetry.exporter import Exporter

logger = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponseBase]

_exporter: "Exporter | None" = None
_caller: ContextVar[Headers] = ContextVar("caller")
_is_paused: ContextVar[bool] = ContextVar("is_paused", default=False)


def start() -> None:
    """Before the middleware is loaded. Raises `ImproperlyConfigured`."""
    global _exporter
    try:
        options = read_options()
    except Unsupported as setting:
        logger.warning("No spans are exported. %s", setting)
        return
    if options:
        from naturali.telemetry.exporter import Exporter

        _exporter = Exporter(options)


def stop() -> None:
    """Send what waits."""
    global _exporter
    exporter, _exporter = _exporter, None
    if exporter:
        exporter.stop()


def is_on() -> bool:
    return _exporter is not None


def captures_content() -> bool:
    """For content that takes work to put together. `Span.content` is dropped without it in any case."""
    return _exporter is not None and _exporter.captures_content


@contextmanager
def paused() -> Iterator[None]:
    """For a preview that runs a turn or calls a model."""
    token = _is_paused.set(True)
    try:
        yield
    finally:
        _is_paused.reset(token)


def place_turn(parent: Headers | None = None) -> TraceContext | None:
    """Under `parent`, or else the request's caller. None for a turn that is not traced."""
    exporter = _exporter
    if exporter is None or _is_paused.get():
        return None
    return exporter.place_turn(parent or _caller.get({}))


def export(
    context: TraceContext | None, describe: Callable[[], Iterable[Span]], mask: Mask | None = None
) -> None:
    """If the turn is traced, `describe` is called once the transaction has committed, and so never after a rollback.

    `mask` is for spans that quote what was really sent, and not what is stored of it.
    """
    exporter = _exporter
    if exporter is None or context is None or _is_paused.get():
        return

    def send() -> None:
        try:
            for span in describe():
                if mask and exporter.captures_content:
                    span = replace(span, content=mask(span.content), error=mask(span.error))
                exporter.send(context, span, _caller.get({}))
        except Exception:
            logger.exception("A span could not be exported")

    if connection.in_atomic_block:
        transaction.on_commit(send)
    else:
        send()  # `on_commit` would take a connection to find that out


def note_caller(get_response: Handler) -> Handler:
    """Middleware."""
    if not is_on():
        raise MiddlewareNotUsed

    def respond(request: HttpRequest) -> HttpResponseBase:
        given = request.headers
        token = _caller.set({name: given[name] for name in ("traceparent", "tracestate") if name in given})
        try:
            return get_response(request)
        finally:
            _caller.reset(token)

    return respond
