"""Reading back what a turn's steps recorded."""

import json
from typing import Any

from naturali.core import sql
from naturali.turns.models import Generation

_DATA = """
    SELECT data FROM turns_step WHERE CAST(project_id AS text) = %s AND generation_id = %s AND kind = %s
    ORDER BY id
"""


def data_of_steps(generation: Generation, kind: str) -> list[Any]:
    return list(map(json.loads, sql.column(_DATA, [generation.project_id, generation.id, kind])))


def first_step(generation: Generation, kind: str) -> sql.LookUp:
    return sql.LookUp(f"{_DATA} LIMIT 1", (generation.project_id, generation.id, kind))


def read_step(found: str | None) -> dict[str, Any]:
    """The answer to `first_step`. Empty if there is no such step, or it has been erased."""
    return dict(json.loads(found or "{}"))
