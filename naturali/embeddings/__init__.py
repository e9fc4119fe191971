"""Text to vectors, with the model that the NATURALI_EMBEDDER settings name."""

from django.conf import settings

from naturali.embeddings.base import Embedder, EmbedderUnavailable, Embedding, Vector
from naturali.embeddings.loader import Config, Loader

__all__ = [
    "Embedder",
    "EmbedderUnavailable",
    "Embedding",
    "Vector",
    "embedder_problem",
    "get_embedder",
    "try_embed",
]

_loaders: dict[Config, Loader] = {}


def get_embedder() -> Embedder:
    """The embedder in use. Raises `EmbedderUnavailable` if it cannot be loaded."""
    return _loader().get()


def try_embed(text: str) -> Embedding | None:
    try:
        embedder = get_embedder()
        return Embedding(embedder.id, embedder.embed(text))
    except EmbedderUnavailable:
        return None


def embedder_problem() -> str | None:
    """Why this process's last attempt to use the embedder failed, if it did. Loads nothing."""
    return _loader().problem


def _loader() -> Loader:
    config = Config(
        settings.NATURALI_EMBEDDER,
        settings.NATURALI_EMBEDDER_FILE,
        settings.NATURALI_EMBEDDER_URL,
        settings.NATURALI_EMBEDDER_API_KEY,
    )
    return _loaders.get(config) or _loaders.setdefault(config, Loader(config))
