from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


class EmbedderUnavailable(Exception):
    """The model could not be loaded or reached. Callers carry on without vectors."""


class Embedder(Protocol):
    id: str  # stored beside every vector: those of different embedders are never compared

    def embed(self, text: str) -> Vector:
        """A unit vector. Raises `EmbedderUnavailable`."""
