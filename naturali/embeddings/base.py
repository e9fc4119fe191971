from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


class EmbedderUnavailable(Exception):
    """The model could not be loaded or reached. Callers carry on without vectors."""


class Embedder(Protocol):
    id: str  # stored beside every vector: those of different embedders are never compared
    dimensions: int

    def embed(self, text: str) -> Vector:
        """A unit vector. Raises `EmbedderUnavailable`."""

    def reads(self, text: str) -> bool:
        """False if the model has no tokens for much of the text, so that its vector says little."""


class Embedding(NamedTuple):
    embedder_id: str
    vector: Vector


def unit_vector(numbers: Any) -> Vector:
    vector = np.asarray(numbers, dtype=np.float32)
    length = np.linalg.norm(vector)
    if vector.ndim != 1 or not 0 < length < np.inf:
        raise ValueError("its output is not a vector")
    return np.asarray(vector / length, dtype=np.float32)
