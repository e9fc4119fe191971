"""Loading the configured embedder once, and resting it for a while after a failure."""

import logging
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from naturali.core.text import shorten
from naturali.embeddings.base import Embedder, EmbedderUnavailable, Vector
from naturali.embeddings.endpoint import EndpointEmbedder
from naturali.embeddings.onnx import OnnxEmbedder

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(seconds=20)
LOAD_WAIT_SECONDS = 15  # for another thread's load; a slow download must not hold up every turn


@dataclass(frozen=True)
class Config:
    name: str
    filename: str
    url: str
    api_key: str = field(repr=False)


class Loader:
    def __init__(self, config: Config) -> None:
        self.problem: str | None = None
        self._config = config
        self._lock = threading.Lock()
        self._embedder: Embedder | None = None
        self._retry_at: datetime | None = None

    def get(self) -> Embedder:
        if embedder := self._embedder:
            return embedder
        wait_seconds = 0 if self.problem else LOAD_WAIT_SECONDS
        if not self._lock.acquire(timeout=wait_seconds):
            raise EmbedderUnavailable(self.problem or "The embedding model is still loading.")
        try:
            return self._embedder or self._load()
        finally:
            self._lock.release()

    def fail(self, error: Exception) -> EmbedderUnavailable:
        cause = shorten(str(error) or type(error).__name__, 200).rstrip(".")
        self.problem = f"The embedding model “{self._config.name}” is unavailable: {cause}."
        self._embedder, self._retry_at = None, timezone.now() + RETRY_AFTER
        logger.warning(self.problem)
        return EmbedderUnavailable(self.problem)

    def _load(self) -> Embedder:
        if self._retry_at and timezone.now() < self._retry_at:
            raise EmbedderUnavailable(self.problem)
        config = self._config
        try:
            if config.url:
                model: Embedder = EndpointEmbedder(config.url, config.name, config.api_key)
            else:
                model = OnnxEmbedder(config.name, config.filename)
        except Exception as error:  # the hub, the runtime and the tokenizer share no base class
            raise self.fail(error) from error
        self._embedder, self.problem = _Watched(model, self), None
        return self._embedder


class _Watched:
    """Tells the loader when the model fails."""

    def __init__(self, model: Embedder, loader: Loader) -> None:
        self.id, self.dimensions = model.id, model.dimensions
        self._model, self._loader = model, loader

    def embed(self, text: str) -> Vector:
        try:
            return self._model.embed(text)
        except Exception as error:
            raise self._loader.fail(error) from error

    def reads(self, text: str) -> bool:
        return self._model.reads(text)
