"""Embeddings from an OpenAI-compatible server."""

from naturali.core.crypto import digest
from naturali.core.text import clean_text
from naturali.embeddings.base import Vector, unit_vector

TIMEOUT_SECONDS = 10  # a turn waits for this
MAX_CHARACTERS = 2000
SAFE_CHARACTERS = 250  # servers refuse a text longer than their model reads, but every model reads this much


class EndpointEmbedder:
    def __init__(self, url: str, model: str, api_key: str) -> None:
        import openai

        base_url = url.rstrip("/").removesuffix("/embeddings")
        # The key is never empty, or the client would send the server's own OPENAI_API_KEY.
        self._client = openai.OpenAI(
            base_url=base_url, api_key=api_key or "none", timeout=TIMEOUT_SECONDS, max_retries=0
        )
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
        import openai

        from naturali.core.db import release_connection  # needs the apps loaded, which this package does not

        release_connection()
        try:
            reply = self._client.embeddings.create(model=self._model, input=text, encoding_format="float")
        except openai.APIStatusError as error:
            if error.status_code in (400, 413, 422, 500) and len(text) > SAFE_CHARACTERS:
                return self._request(text[: len(text) // 2])  # one long text must not take the embedder down
            # The body is left out: it may quote the key or the text, and every user sees this message.
            raise ValueError(f"the server answered {error.status_code}") from None
        return unit_vector(reply.data[0].embedding)
