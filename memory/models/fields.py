import base64
import json
from typing import Any

import numpy as np
from django.db import models

from naturali.embeddings import Vector


def vector_literal(vector: Vector) -> str:
    """As pgvector reads it."""
    template = ",".join(["%.7g"] * len(vector))  # one format call is quicker than one for each number
    return f"[{template % tuple(vector.tolist())}]"


class VectorField(models.Field):
    """A NumPy vector of any length: pgvector's type on PostgreSQL, the raw floats on SQLite."""

    empty_strings_allowed = False

    def db_type(self, connection: Any) -> str:
        return "vector" if connection.vendor == "postgresql" else "blob"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        if value is None:
            return None
        if connection.vendor == "postgresql":
            return vector_literal(value)
        return value.tobytes()

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Vector | None:
        if value is None:
            return None
        if isinstance(value, str):
            return np.array(json.loads(value), dtype=np.float32)
        return np.frombuffer(value, dtype=np.float32)

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str):  # from a backup
            return np.frombuffer(base64.b64decode(value), dtype=np.float32)
        return value

    def value_to_string(self, obj: models.Model) -> str:
        return base64.b64encode(self.value_from_object(obj).tobytes()).decode()
