"""Loading calls without their results, which may be large and which few rules read."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from naturali.core import sql
from naturali.turns.models import Generation, ToolCall


def calls_of_turn(generation: Generation) -> list[ToolCall]:
    attempts = _load(generation.project_id, "generation_id = %s ORDER BY position", [generation.id])
    for attempt in attempts:
        attempt.generation = generation
    return attempts


def made_in_other_turns(generation: Generation, others: str, parameters: Sequence[Any]) -> list[ToolCall]:
    """`others` selects the ids of turns. Their calls come in the order in which they began."""
    began = "SELECT created_at FROM turns_generation WHERE id = generation_id"
    condition = f"made AND generation_id IN ({others}) ORDER BY ({began}), position"
    return _load(generation.project_id, condition, parameters)


def _load(project_id: str, condition: str, parameters: Sequence[Any]) -> list[ToolCall]:
    statement = f"SELECT * FROM turns_toolcall WHERE CAST(project_id AS text) = %s AND {condition}"
    attempts = sql.rows(ToolCall, statement, [project_id, *parameters], defer="result")
    results = _Results(project_id, [attempt.pk for attempt in attempts])
    for attempt in attempts:
        attempt.find_result = results.of
    return attempts


class _Results:
    """They are fetched together when the first is read, and parsed one by one."""

    def __init__(self, project_id: str, call_ids: Sequence[int]) -> None:
        self._project_id, self._call_ids = project_id, call_ids

    def of(self, call_id: int) -> Any:
        return json.loads(self._texts.get(call_id) or "null")

    @cached_property
    def _texts(self) -> dict[int, str | None]:
        ids = ", ".join(map(str, self._call_ids))  # as parameters, they could be too many
        statement = (
            f"SELECT id, result FROM turns_toolcall WHERE CAST(project_id AS text) = %s AND id IN ({ids})"
        )
        return dict(sql.fetch(statement, [self._project_id]))
