"""Chat completions from any OpenAI-compatible provider.

Requests and replies stay plain JSON, so that fields we do not know pass through the gateway unchanged.
"""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import httpx2

from naturali.agents.models import Provider
from naturali.agents.secrets import hide_secret
from naturali.core.crypto import decrypt
from naturali.core.db import release_connection
from naturali.core.errors import UpstreamError
from naturali.core.outbound import http_client
from naturali.core.text import clean_json, clean_text, shorten

if TYPE_CHECKING:
    import openai

Json = dict[str, Any]
MODEL_TIMEOUT_SECONDS = 120


class ProviderError(UpstreamError):
    default_code = "AI_PROVIDER_ERROR"

    def __init__(self, message: str, upstream_status: int = 0, retry_after: str = "", body: str = "") -> None:
        super().__init__(message)
        self.upstream_status = upstream_status  # 0 where the provider gave no HTTP error
        self.retry_after = retry_after
        self.body = body

    @property
    def is_transient(self) -> bool:
        return self.upstream_status in (0, 408, 409, 429) or self.upstream_status >= 500


def ask(
    provider: Provider,
    system: str,
    user: str,
    *,
    model: str = "",
    timeout_seconds: float = 60,
    retries: int = 2,
) -> str:
    """One answer without tools, for background work. Read JSON out of it with `naturali.core.replies`."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    body = {"model": model or provider.default_model, "messages": messages}
    reply = complete(provider, body, timeout_seconds=timeout_seconds, retries=retries)
    return text_of(reply["choices"][0]["message"].get("content"))


def complete(
    provider: Provider, body: Json, *, timeout_seconds: float = MODEL_TIMEOUT_SECONDS, retries: int = 2
) -> Json:
    with _client(provider, timeout_seconds, retries) as client:
        match clean_json(client.post("/chat/completions", body=body, cast_to=object)):
            case {"choices": [{"message": dict()}, *_]} as reply:
                return dict(reply)
        raise ValueError("it has no message")


def stream(
    provider: Provider, body: Json, *, timeout_seconds: float = MODEL_TIMEOUT_SECONDS, retries: int = 2
) -> Generator[Json, None, None]:
    from openai import Stream

    with _client(provider, timeout_seconds, retries) as client:
        body = {**body, "stream": True}
        with client.post(
            "/chat/completions", body=body, cast_to=object, stream=True, stream_cls=Stream[Json]
        ) as chunks:
            for chunk in chunks:
                if not isinstance(chunk, dict):
                    raise ValueError("a chunk is not an object")
                yield clean_json(chunk)


def list_models(provider: Provider) -> Any:
    with _client(provider, 20, 0) as client:
        return client.get("/models", cast_to=object)


def text_of(content: Any) -> str:
    """The text of a message's `content`, which may be a string, null or a list of parts."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


@contextmanager
def _client(provider: Provider, timeout_seconds: float, retries: int) -> Iterator["openai.OpenAI"]:
    import openai  # takes half a second, which commands that call no model need not pay

    key = decrypt(provider.secret.encrypted_value) if provider.secret else ""
    release_connection()
    try:
        client = openai.OpenAI(
            base_url=provider.endpoint,
            api_key=key or "none",  # never empty, or the client would send the server's own OPENAI_API_KEY
            http_client=http_client(),
            timeout=httpx2.Timeout(timeout_seconds, connect=10),
            max_retries=retries,
        )
        # It fills these from the server's OPENAI_* variables, and no argument tells it not to.
        client.organization = client.project = client.admin_api_key = None
        client._custom_headers = {}  # noqa: SLF001
        yield client
    except openai.APIStatusError as error:
        body = clean_text(hide_secret(error.response.text, key))
        message = f"{provider.name} answered {error.status_code}: {shorten(body, 500)}"
        raise ProviderError(
            message, error.status_code, error.response.headers.get("Retry-After", ""), body
        ) from None
    except (openai.APIError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = clean_text(hide_secret(str(error.__cause__ or error) or "timed out", key))
        raise ProviderError(f"{provider.name} failed: {shorten(cause, 500)}") from None
    except ValueError as error:
        cause = hide_secret(str(error), key)
        raise ProviderError(
            f"{provider.name} sent something that is not a chat completion: {cause}"
        ) from None
