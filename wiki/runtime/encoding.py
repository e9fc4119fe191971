"""Embedding a message. Rules go on working without the embedder, all but those that go by meaning."""

from collections.abc import Callable

from naturali.embeddings import EmbedderUnavailable, Vector, get_embedder
from wiki.engine.encoder import Encoder, Matrix, encoder_for


def load_encoder() -> Encoder | None:
    try:
        return encoder_for(get_embedder())
    except EmbedderUnavailable:
        return None


def encode_message(
    encoder: Encoder | None, message: str, embed: Callable[[str], Vector] | None = None
) -> Matrix | None:
    """None if the embedder is unavailable."""
    if encoder is None:
        return None
    try:
        return encoder.encode_message(message, embed)
    except EmbedderUnavailable:
        return None
