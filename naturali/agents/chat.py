"""Requests to a provider, in any dialect.

Requests and replies stay plain JSON, so that fields we do not know pass through the gateway unchanged.
"""

from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import httpx2

from naturali.agents.models import Provider
from naturali.agents.secrets import hide_secret
from naturali.core.crypto import decrypt
from naturali.core.db import release_connection
from naturali.core.errors import UpstreamError
from naturali.core.outbound import http_client
from naturali.core.text import as_text, clean_json, clean_text, shorten
from naturali.telemetry.spans import Mask, TraceContext

if TYPE_CHECKING:
    import openai

Json = dict[str, Any]
MODEL_TIMEOUT_SECONDS = 900  # of silence: a model may reason for many minutes before its first byte
_RETRY_HEADERS = ("Retry-After", "retry-after-ms", "x-should-retry")


class ProviderError(UpstreamError):
    default_code = "AI_PROVIDER_ERROR"

    def __init__(
        self, message: str, upstream_status: int = 0, body: str = "", headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.upstream_status = upstream_status  # 0 where the provider gave no HTTP error
        self.body = body
        self.retry_headers = {name: headers[name] for name in _RETRY_HEADERS if headers and name in headers}

    @property
    def is_transient(self) -> bool:
        return self.upstream_status in (0, 408, 409, 429) or self.upstream_status >= 500

    def refuses(self, word: str) -> bool:
        """Whether the provider turned the request down, naming this."""
        return self.upstream_status in (400, 422) and word in self.body


@dataclass(frozen=True, slots=True)
class Line:
    """A provider, and how requests are sent to it."""

    provider: Provider
    _: KW_ONLY
    timeout_seconds: float = MODEL_TIMEOUT_SECONDS
    retries: int = 2
    headers: Mapping[str, str] = field(default_factory=dict)  # the client's, which are passed on
    query: Mapping[str, Any] = field(default_factory=dict)
    trace_context: TraceContext | None = None  # of the turn that they are made for
    mask: Mask | None = None  # that turn's, for what its spans quote


class Signer(Protocol):
    def headers(self, key: str, provider_kind: str) -> dict[str, str | None]: ...


def send(line: Line, signer: Signer, path: str, body: Json | None = None, method: str = "post") -> Any:
    with _client(line, signer) as (client, options):
        sent: Json = {} if body is None else {"body": body}
        return clean_json(getattr(client, method)(path, cast_to=object, options=options, **sent))


def stream(line: Line, signer: Signer, path: str, body: Json) -> Generator[Json, None, None]:
    from openai import Stream

    with (
        _client(line, signer) as (client, options),
        client.post(
            path, body=body, cast_to=object, options=options, stream=True, stream_cls=Stream[Json]
        ) as events,
    ):
        for event in events:
            if not isinstance(event, dict):
                raise ValueError("an event is not an object")
            yield clean_json(event)


@contextmanager
def _client(line: Line, signer: Signer) -> Iterator[tuple["openai.OpenAI", "openai.RequestOptions"]]:
    """OpenAI's client carries every dialect: it retries, and reads server-sent events."""
    import openai  # takes half a second, which commands that call no model need not pay

    provider = line.provider
    key = decrypt(provider.secret.encrypted_value) if provider.secret else ""
    release_connection()
    try:
        client = openai.OpenAI(
            base_url=provider.endpoint,
            api_key=key or "none",  # never empty, or the client would send the server's own OPENAI_API_KEY
            http_client=http_client(),
            timeout=httpx2.Timeout(line.timeout_seconds, connect=10),
            max_retries=line.retries,
        )
        # It fills these from the server's OPENAI_* variables, and no argument tells it not to.
        client.organization = client.project = client.admin_api_key = None
        client._custom_headers = {}  # noqa: SLF001
        own = signer.headers(key, provider.provider)
        headers = {name: openai.omit if value is None else value for name, value in own.items()}
        yield client, {"headers": {**headers, **line.headers}, "params": line.query}
    except openai.APIStatusError as error:
        body = clean_text(hide_secret(error.response.text, key))
        message = f"{provider.name} answered {error.status_code}: {shorten(body, 500)}"
        raise ProviderError(message, error.status_code, body, error.response.headers) from None
    except (openai.APIError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = clean_text(hide_secret(str(error.__cause__ or error) or "timed out", key))
        in_stream = {"error": getattr(error, "body", None)}
        body = clean_text(hide_secret(as_text(in_stream), key))
        raise ProviderError(f"{provider.name} failed: {shorten(cause, 500)}", body=body) from None
    except ValueError as error:
        cause = hide_secret(str(error), key)
        raise ProviderError(f"{provider.name} sent something that is not a reply: {cause}") from None
