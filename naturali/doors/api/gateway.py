from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any, ClassVar

from django.http import FileResponse, HttpResponse, HttpResponseBase, JsonResponse
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.agents import chat
from naturali.agents.chat import Events, Json, Line, ProviderError
from naturali.agents.dialects.base import Answer, Dialect, Relay
from naturali.agents.models import Agent
from naturali.agents.selectors import access_agent_to_run
from naturali.api.errors import as_service_error, handle_exception
from naturali.api.hangups import arrival_of, hang_up_error, has_hung_up
from naturali.api.serializers import validate
from naturali.api.slots import long_request
from naturali.api.views import Api
from naturali.core.access import access
from naturali.core.actor import Can
from naturali.core.errors import ServiceError
from naturali.core.generators import drain, relay
from naturali.core.text import json_or_text
from naturali.doors.api.streams import event_stream, frame
from naturali.doors.gateway import requests
from naturali.doors.gateway.caller import Caller
from naturali.doors.gateway.exchange import exchange
from naturali.doors.gateway.loop import Client
from naturali.doors.serializers.gateway import CallerSerializer
from naturali.turns.driving.model_calls import provider_of
from naturali.turns.upstream import notes

_TRACE_HEADERS = ("traceparent", "tracestate")
_IN_MEMORY_BYTES = 1024 * 1024  # of an answer that is passed through
_JSON = "application/json"


class GatewayApi(Api):
    """What the routes of every dialect share."""

    dialect: ClassVar[Dialect]
    passed_query: ClassVar[tuple[str, ...]] = ()
    is_strict = False  # clients add parameters of their own, such as `api-version`

    def govern(self, agent_id: str) -> HttpResponseBase:
        """Answer a request for a model's reply, with rules, memory and gated tool calls."""
        agent = access_agent_to_run(self.actor, agent_id)
        line, incoming = self._line_to(agent), self._read(agent)
        with ExitStack() as held:
            held.enter_context(long_request(line.provider.id))
            turn, log = requests.open_turn(self.actor, incoming)
            self.headers["Naturali-Generation-Id"] = turn.id
            answering = exchange(turn, log, line, _client_of(self.request))
            if log.asked.is_streamed:
                return self._streamed(answering, self.dialect.relay(log.asked), held)
            return JsonResponse(self.dialect.compose(drain(answering), log.asked))

    def pass_through(self, agent_id: str, path: str) -> HttpResponseBase:
        """For what makes no call and says nothing to a user."""
        line, method = self._line_to(access(Agent, self.actor, agent_id, Can.RUN)), str(self.request.method)
        body = notes.untagged(dict(self.request.data), notes.tag_of(agent_id)) if method == "POST" else None
        line = replace(line, watch=partial(_require_client, self.request))
        with long_request(line.provider.id), ExitStack() as opened:
            answer = opened.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
            chat.download(line, self.dialect, method, path, body, answer)
            if len(start := answer.read(_IN_MEMORY_BYTES)) < _IN_MEMORY_BYTES:
                return HttpResponse(start, content_type=_JSON)
            answer.seek(0)
            opened.pop_all()  # the response closes it
            return FileResponse(answer, content_type=_JSON)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, ProviderError) and exc.upstream_status >= 400:
            return Response(self._word(exc), status=exc.upstream_status, headers=exc.retry_headers)
        response = handle_exception(exc, {})
        response.data = self._word(exc)
        return response

    def _line_to(self, agent: Agent) -> Line:
        """The client has its own retries, and should see the provider's first answer."""
        given, query = self.request.headers, self.request.query_params
        names = (*self.dialect.passed_headers, *_TRACE_HEADERS)
        headers = {name: given[name] for name in names if given.get(name, "").isascii() and name in given}
        passed = {name: query.getlist(name) for name in self.passed_query if name in query}
        passed_query = {name: values[0] if len(values) == 1 else values for name, values in passed.items()}
        return Line(provider_of(agent), retries=0, headers=headers, query=passed_query)

    def _read(self, agent: Agent) -> requests.Incoming:
        request = self.dialect.read(dict(self.request.data))
        requests.check_request(self.dialect, request)
        parameters = request.parameters
        parameters["model"] = parameters.get("model") or agent.model or provider_of(agent).default_model
        given = {
            "end_user": self._header("Naturali-End-User") or self.dialect.end_user(parameters),
            "tenant": self._header("Naturali-Tenant"),
            "conversation": self._header("Naturali-Conversation") or request.conversation_id,
        }
        return requests.Incoming(
            agent=agent,
            dialect=self.dialect,
            request=request,
            caller=Caller(**validate(CallerSerializer, given)),
            metadata=self.dialect.take_metadata(parameters),
            arrived_at=arrival_of(self.request),
        )

    def _header(self, name: str) -> str:
        """WSGI reads headers as Latin-1, but a name must be the same string here as in a JSON body."""
        value = self.request.headers.get(name, "")
        with suppress(UnicodeError):
            return value.encode("latin-1").decode()
        return value

    def _streamed(
        self, answering: Generator[Events, None, Answer], to_client: Relay, held: ExitStack
    ) -> HttpResponseBase:
        def pass_on(events: Events) -> list[Events]:
            passed = [each for event in events for each in to_client.pass_on(event)]
            return [passed] if passed else []

        def all_batches() -> Generator[Events, None, None]:
            answer = yield from relay(answering, pass_on)
            yield list(to_client.finish(answer))

        batches = held.enter_context(closing(all_batches()))
        first = next(batches)  # before the status line goes out, so that a provider's refusal keeps its own
        return event_stream(self._frames(chain([first], batches), to_client), held)

    def _frames(self, batches: Iterator[Events], to_client: Relay) -> Generator[bytes, None, None]:
        end = self.dialect.end_of_stream

        def framed(events: Events) -> bytes:
            return b"".join([frame(event, name="" if end else event["type"]) for event in events])

        try:
            yield from map(framed, batches)
        except Exception as error:
            yield framed([to_client.fail(self._word(error))])
        else:
            if end:
                yield f"data: {end}\n\n".encode()

    def _word(self, exception: Exception) -> Json:
        failure: ServiceError = as_service_error(exception)
        return self.dialect.word_error(failure, _providers_own(exception))


def _client_of(request: Request) -> Client:
    is_retrying = request.headers.get("X-Stainless-Retry-Count", "0") != "0"  # as the official SDKs send it
    return Client(partial(has_hung_up, request), is_retrying)


def _require_client(request: Request) -> None:
    if has_hung_up(request):
        raise hang_up_error("The client hung up before the provider had answered.")


def _providers_own(exception: Exception) -> dict[str, Any] | None:
    if isinstance(exception, ProviderError):
        match json_or_text(exception.body):
            case {"error": dict(error)} | [{"error": dict(error)}]:  # Gemini wraps it in a list
                return error
    return None
