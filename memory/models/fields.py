import base64
import json
from typing import Any

import numpy as np
from django.db import models

from naturali.embeddings import Vector


def vector_literal(vector: Vector) -> str:
    """As pgvector reads it."""
    return "[" + ("%.7g," * len(vector))[:-1] % tuple(vector.tolist()) + "]"


class VectorField(models.Field):
    """A NumPy vector of any length: pgvector's type on PostgreSQL, the raw floats on SQLite."""

    empty_strings_allowed = False

    def db_type(self, connection: Any) -> str:
        return "vector" if connection.vendor == "postgresql" else "blob"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        if value is None:
            return None
        return vector_literal(value) if connection.vendor == "postgresql" else value.tobytes()

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Vector | None:
        if isinstance(value, str):
            return np.array(json.loads(value), dtype=np.float32)
        return None if value is None else np.frombuffer(value, dtype=np.float32)

    def to_python(self, value: Any) -> Any:
        return np.frombuffer(base64.b64decode(value), dtype=np.float32) if isinstance(value, str) else value

    def value_to_string(self, obj: models.Model) -> str:
        return base64.b64encode(self.value_from_object(obj).tobytes()).decode()
