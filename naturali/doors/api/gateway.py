from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain

from django.http import HttpResponseBase, JsonResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.agents import chat
from naturali.agents.chat import Json, ProviderError
from naturali.agents.models import Agent
from naturali.api.errors import as_service_error, handle_exception
from naturali.api.hangups import arrival_of, has_hung_up
from naturali.api.serializers import validate
from naturali.api.slots import long_request
from naturali.api.views import Api, operation
from naturali.core.access import access
from naturali.core.actor import Can
from naturali.core.generators import drain
from naturali.core.text import json_or_text
from naturali.doors.api.streams import DONE, event_stream, frame
from naturali.doors.gateway import requests
from naturali.doors.gateway.caller import Caller
from naturali.doors.gateway.chunks import client_chunks
from naturali.doors.gateway.exchange import Exchange
from naturali.doors.gateway.loop import Client, wants_stream
from naturali.doors.serializers.gateway import CallerSerializer
from naturali.turns.driving.model_calls import provider_of

_IN_OPENAI_SHAPE = {"type": "object", "additionalProperties": True, "description": "As in OpenAI's API."}
_ERRORS = {"4XX": _IN_OPENAI_SHAPE, "5XX": _IN_OPENAI_SHAPE}


class GatewayApi(Api):
    is_strict = False  # OpenAI clients add parameters of their own, such as `api-version`

    @operation(
        "createChatCompletion",
        "Create a chat completion, with rules, memory and gated tool calls",
        body={"application/json": _IN_OPENAI_SHAPE},
        reply={200: _IN_OPENAI_SHAPE, (200, "text/event-stream"): OpenApiTypes.STR, **_ERRORS},
        tags=["gateway"],
    )
    def complete(self, request: Request, project_id: str, agent_id: str) -> HttpResponseBase:
        """`user` is the end user. The headers `Naturali-Tenant` and `Naturali-Conversation` are optional."""
        agent = access(Agent, self.actor, agent_id, Can.RUN)
        provider = provider_of(agent)
        body = dict(request.data)
        requests.check_request(body)
        body["model"] = body.get("model") or agent.model or provider.default_model
        with ExitStack() as held:
            held.enter_context(long_request())
            turn = requests.open_turn(self.actor, agent, body, self._caller(body), arrival_of(request))
            self.headers["Naturali-Generation-Id"] = turn.id
            exchange = Exchange(turn, provider, body, _client_of(request)).run()
            if wants_stream(body):
                return _streamed(exchange, body, held)
            return JsonResponse(drain(exchange))

    @operation(
        "listGatewayModels",
        "List the provider's models",
        reply={200: _IN_OPENAI_SHAPE, **_ERRORS},
        tags=["gateway"],
    )
    def list_models(self, request: Request, project_id: str, agent_id: str) -> JsonResponse:
        provider = provider_of(access(Agent, self.actor, agent_id, Can.RUN))
        with long_request():
            return JsonResponse(chat.list_models(provider), safe=False)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, ProviderError) and exc.upstream_status >= 400:
            response = Response(_openai_error(exc), status=exc.upstream_status)
            if exc.retry_after:
                response["Retry-After"] = exc.retry_after
            return response
        response = handle_exception(exc, {})
        response.data = _openai_error(exc)
        return response

    def _caller(self, body: Json) -> Caller:
        given = {
            "end_user": body.get("user") or body.get("safety_identifier"),
            "tenant": _utf8(self.request.headers.get("Naturali-Tenant", "")),
            "conversation": _utf8(self.request.headers.get("Naturali-Conversation", "")),
        }
        return Caller(**validate(CallerSerializer, given))


def _client_of(request: Request) -> Client:
    is_retrying = request.headers.get("X-Stainless-Retry-Count", "0") != "0"  # as OpenAI's SDKs send it
    return Client(partial(has_hung_up, request), is_retrying)


def _utf8(header: str) -> str:
    """WSGI reads headers as Latin-1, but a tenant must be the same string here as in a JSON body."""
    with suppress(UnicodeError):
        return header.encode("latin-1").decode()
    return header


def _streamed(exchange: Generator[Json, None, Json], body: Json, held: ExitStack) -> HttpResponseBase:
    options = body.get("stream_options")
    wants_usage = isinstance(options, dict) and bool(options.get("include_usage"))
    chunks = held.enter_context(closing(client_chunks(exchange, wants_usage=wants_usage)))
    first = next(chunks)  # before the status line goes out, so that a provider's refusal keeps its own

    def frames() -> Generator[str, None, None]:
        try:
            yield from map(frame, chain([first], chunks))
        except Exception as error:
            yield frame(_openai_error(error))
        else:
            yield DONE

    return event_stream(frames(), held)


def _openai_error(exception: Exception) -> Json:
    if isinstance(exception, ProviderError):
        match json_or_text(exception.body):
            case {"error": dict() as error} | [{"error": dict() as error}]:  # Gemini wraps it in a list
                return {"error": error}
    failure = as_service_error(exception)
    kind = "invalid_request_error" if failure.status < 500 else "server_error"
    return {
        "error": {
            "message": failure.message,
            "type": kind,
            "param": failure.field or None,
            "code": failure.code,
        }
    }
