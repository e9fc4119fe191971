"""Text to vectors."""

from functools import cache

from naturali.embeddings.base import Embedder, EmbedderUnavailable, Vector
from naturali.embeddings.onnx import OnnxEmbedder

__all__ = ["Embedder", "EmbedderUnavailable", "Vector", "get_embedder"]


@cache
def get_embedder() -> Embedder:
    """The embedder in use. Raises `EmbedderUnavailable` if it cannot be loaded."""
    return OnnxEmbedder("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
