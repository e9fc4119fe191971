"""Embeddings from an OpenAI-compatible server.

By plain HTTP, because OpenAI's client adds the machine's OPENAI_* variables to every request.
"""

import httpx2

from naturali.core.crypto import digest
from naturali.core.text import clean_text, json_or_text
from naturali.embeddings.base import Vector, unit_vector

TIMEOUT_SECONDS = 10  # a turn waits for this
MAX_CHARACTERS = 2000
SAFE_CHARACTERS = 250  # servers refuse a text longer than their model reads, but every model reads this much


class EndpointEmbedder:
    def __init__(self, url: str, model: str, api_key: str) -> None:
        base_url = url.rstrip("/").removesuffix("/embeddings")
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._client = httpx2.Client(headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True)
        self._url = f"{base_url}/embeddings"
        self._model = model
        self.dimensions = len(self._request("test"))
        self.id = f"{model[:150]}:{self.dimensions}:{digest(base_url)[:8]}"

    def embed(self, text: str) -> Vector:
        vector = self._request(clean_text(text[:MAX_CHARACTERS]).strip() or ".")
        if len(vector) != self.dimensions:
            raise ValueError(f"its vectors changed from {self.dimensions} to {len(vector)} numbers")
        return vector

    def reads(self, text: str) -> bool:
        return True  # we cannot see its tokens

    def _request(self, text: str) -> Vector:
        from naturali.core.db import release_connection  # needs the apps loaded, which this package does not

        release_connection()
        body = {"model": self._model, "input": text, "encoding_format": "float"}
        # Errors leave the details out: they may quote the key or the text, and every user sees them.
        try:
            reply = self._client.post(self._url, json=body)
        except httpx2.TimeoutException:
            raise ValueError("the server did not answer in time") from None
        except httpx2.HTTPError:
            raise ValueError("the server could not be reached") from None
        if reply.status_code in (400, 413, 422, 500) and len(text) > SAFE_CHARACTERS:
            return self._request(text[: len(text) // 2])  # one long text must not take the embedder down
        if not reply.is_success:
            raise ValueError(f"the server answered {reply.status_code}")
        match json_or_text(reply.text):
            case {"data": [{"embedding": list() as numbers}, *_]}:
                return unit_vector(numbers)
        raise ValueError("the server's answer holds no embedding")
