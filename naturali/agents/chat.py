"""Requests to a provider, in any dialect.

Requests and replies stay plain JSON, so that fields we do not know pass through the gateway unchanged.
"""

import random
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, field
from email.utils import parsedate_to_datetime
from functools import lru_cache
from itertools import islice, takewhile
from typing import IO, Any, Protocol, TypeVar

import httpx2

from naturali import __version__
from naturali.agents import answers
from naturali.agents.batches import read_batches
from naturali.agents.models import Provider
from naturali.agents.secrets import hide_secret
from naturali.core import clock
from naturali.core.crypto import decrypt
from naturali.core.db import release_connection
from naturali.core.errors import UpstreamError
from naturali.core.outbound import http_client
from naturali.core.text import as_text, clean_text, dump_json, load_json, shorten
from naturali.core.watching import Watch, watched_by
from naturali.telemetry.spans import Mask, TraceContext

Json = dict[str, Any]
Events = list[Json]  # of a stream, which have arrived together
T = TypeVar("T")

MODEL_TIMEOUT_SECONDS = 900  # of silence: a model may reason for many minutes before its first byte
TIMEOUTS_IN_A_TRY = 8  # so an answer that trickles for ever ends after two hours
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 120  # a provider that asks for more is not tried again
_RETRY_HEADERS = ("Retry-After", "retry-after-ms", "x-should-retry")
_HEADERS = {"Accept": "application/json", "User-Agent": f"Naturali/{__version__}"}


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
    watch: Watch | None = None  # raises once nobody wants the answer


class Signer(Protocol):
    def headers(self, key: str, provider_kind: str) -> dict[str, str | None]: ...


def send(line: Line, signer: Signer, path: str, body: Json) -> Any:
    call = _Call(line, signer, "POST", path, body)

    def read() -> bytes:
        with closing(call.open()) as response:
            return b"".join(answers.at_most(answers.MAX_REPLY_BYTES, response.iter_bytes()))

    with call.explaining():
        return load_json(call.retry(read))


def stream(line: Line, signer: Signer, path: str, body: Json) -> Generator[tuple[Events, int], None, None]:
    """The events that have arrived together, and their size."""
    call = _Call(line, signer, "POST", path, body)
    with (
        call.explaining(),
        closing(call.retry(call.open)) as response,
        closing(read_batches(response)) as batches,
    ):
        for batch in answers.event_data(batches):
            events: Events = []
            try:
                for data in takewhile(lambda data: not data.startswith(b"[DONE]"), batch):
                    events.append(call.read_event(data))
            finally:  # what came before a fault is passed on, however the network has cut it
                if events:
                    yield events, sum(map(len, batch))
            if len(events) < len(batch):
                call.read_end(batches)
                return


def download(line: Line, signer: Signer, method: str, path: str, body: Json | None, file: IO[bytes]) -> None:
    """For an answer that we pass on unread, and that may be too large to keep in memory."""
    call = _Call(line, signer, method, path, body)
    with call.explaining(), closing(call.retry(call.open)) as response:
        for chunk in answers.at_most(answers.MAX_PASSED_BYTES, response.iter_bytes()):
            file.write(chunk)
        file.seek(0)
        if file.read(1000).lstrip()[:1] not in (b"{", b"[", b""):
            raise ValueError("it is not JSON")
        file.seek(0)


class _Call:
    """One request, in all its tries. Its errors never hold the key."""

    def __init__(self, line: Line, signer: Signer, method: str, path: str, body: Json | None) -> None:
        provider = line.provider
        self._line, self._name = line, provider.name
        self._key = decrypt(provider.secret.encrypted_value) if provider.secret else ""
        self._signer, self._method, self._path = signer, method, path
        self._content = None if body is None else dump_json(body)
        self._deadline, self._is_answered = 0.0, False
        release_connection()

    def open(self) -> httpx2.Response:
        """A success, whose body is still to be read."""
        self._deadline = time.monotonic() + self._line.timeout_seconds * TIMEOUTS_IN_A_TRY
        with watched_by(self._watch):
            response = http_client().send(self._request(), stream=True)
        if response.is_success:
            return response
        with closing(response):
            body = self._hide(answers.start_of(response.iter_bytes()).decode(errors="replace"))
        message = f"{self._name} answered {response.status_code}: {shorten(body, 500)}"
        raise ProviderError(message, response.status_code, body, response.headers)

    def retry(self, attempt: Callable[[], T]) -> T:
        for number in range(self._line.retries):
            pause = _FIRST_PAUSE_SECONDS * 2**number * random.uniform(0.75, 1)
            try:
                return attempt()
            except ProviderError as error:
                pause = _pause_asked_in(error.retry_headers) or pause
                if not _is_worth_retrying(error) or pause > _LONGEST_PAUSE_SECONDS:
                    raise
            except httpx2.TransportError:
                pass
            time.sleep(pause)
            self._check_wanted()
        return attempt()

    def read_end(self, chunks: Iterator[bytes]) -> None:
        """Only a connection whose answer was read to its end can be used again. That is not waited for."""
        self._is_answered = True
        with suppress(httpx2.HTTPError):
            list(islice(chunks, 3))

    def read_event(self, data: bytes) -> Json:
        event = load_json(data)
        if not isinstance(event, dict):
            raise ValueError("an event is not an object")
        if event.get("error"):
            raise self._error_in_stream(event["error"])
        return event

    def _error_in_stream(self, error: Any) -> ProviderError:
        message = error.get("message") if isinstance(error, dict) else None
        cause = self._hide(as_text(message or error)[: answers.MAX_ERROR_BYTES])
        body = self._hide(as_text({"error": error})[: answers.MAX_ERROR_BYTES])
        return ProviderError(f"{self._name} failed: {shorten(cause, 500)}", body=body)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (httpx2.HTTPError, httpx2.InvalidURL, answers.TooLong) as error:
            cause = self._hide(str(error) or "timed out")
            raise ProviderError(f"{self._name} failed: {shorten(cause, 500)}") from None
        except ValueError as error:
            cause = self._hide(str(error))
            raise ProviderError(f"{self._name} sent something that is not a reply: {cause}") from None

    def _request(self) -> httpx2.Request:
        line = self._line
        own = self._signer.headers(self._key, line.provider.provider)
        headers = {**_HEADERS, "Authorization": f"Bearer {self._key or 'none'}", **own, **line.headers}
        if self._content is not None:
            headers["Content-Type"] = "application/json"
        url = _url_of(line.provider.endpoint, self._path)
        return http_client().build_request(
            self._method,
            url.copy_merge_params(line.query) if line.query else url,
            content=self._content,
            headers={name: value for name, value in headers.items() if value is not None},
            timeout=httpx2.Timeout(line.timeout_seconds, connect=10),
        )

    def _watch(self) -> None:
        if self._is_answered:
            raise httpx2.ReadTimeout("the stream stays open")
        if time.monotonic() > self._deadline:
            raise answers.TooLong(round(self._line.timeout_seconds * TIMEOUTS_IN_A_TRY), "seconds")
        self._check_wanted()

    def _check_wanted(self) -> None:
        if self._line.watch:
            self._line.watch()

    def _hide(self, text: str) -> str:
        return clean_text(hide_secret(text, self._key))


@lru_cache(maxsize=256)
def _url_of(endpoint: str, path: str) -> httpx2.URL:
    base, mark, query = endpoint.partition("?")
    return httpx2.URL(base.rstrip("/") + path + mark + query)


def _is_worth_retrying(error: ProviderError) -> bool:
    advice = error.retry_headers.get("x-should-retry")
    return advice == "true" or (advice != "false" and error.is_transient)


def _pause_asked_in(headers: Mapping[str, str]) -> float:
    """In seconds; 0 if none is."""
    after = headers.get("Retry-After", "")
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(ValueError):
        return max(0, float(after))
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(after) - clock.now()).total_seconds())
    return 0
