"""The statements on parts that the ORM lacks (recursion, a shared lock), or spends a long history's time on.

Each that reads takes its ids as one array, so its size meets no limit on parameters.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import connection

from naturali.turns.parts.trees import Node

Column = tuple[str, str]  # a table's name, and the column's

_GIVEN = {
    "sqlite": "SELECT value AS id FROM json_each(%s)",
    "postgresql": "SELECT unnest(%s::uuid[]) AS id",  # unlike JSON, this tells the planner how many there are
}
# Each step looks up one part by its key. Written as a join, PostgreSQL may read the whole table at every level.
_REACHABLE = """
    WITH RECURSIVE reached (id) AS (
        {given}
        UNION
        SELECT (SELECT CASE side WHEN 0 THEN left_id ELSE right_id END FROM turns_part WHERE id = reached.id)
        FROM reached, (SELECT 0 AS side UNION ALL SELECT 1) AS sides
    )
    SELECT id, text, left_id, right_id FROM turns_part WHERE id IN (SELECT id FROM reached) AND project_id = %s
"""
_MISSING = "SELECT id FROM ({given}) AS given WHERE (SELECT 1 FROM turns_part WHERE id = given.id) IS NULL"
# Asked with "=", PostgreSQL reads the whole table if most rows point at one part, such as an agent's tools.
# As an ordered range it takes the index: 0.1 ms in place of 50, with 200,000 rows.
_NOT_IN_COLUMN = """
    (SELECT 1 FROM {table} WHERE {column} BETWEEN part.id AND part.id ORDER BY {column} LIMIT 1) IS NULL
"""
# Updating a part that another turn has just inserted changes nothing, but holds it.
_INSERT = """
    INSERT INTO turns_part (id, project_id, text, left_id, right_id) VALUES {rows}
    ON CONFLICT (id) DO UPDATE SET text = excluded.text
"""
_ROWS_AT_ONCE = 1000
_FEW = 16
_AMONG = "FROM turns_part AS part WHERE id IN ({given}) AND project_id = %s"


def read_trees(project_id: str, roots: Collection[str]) -> dict[str, Node]:
    """Every node under these roots. A tree is there whole or not at all."""
    rows = _run(_REACHABLE, roots, project_id)
    return {
        _hex(id): Node(text, left and _hex(left), right and _hex(right)) for id, text, left, right in rows
    }


def find_missing(ids: Collection[str]) -> set[str]:
    return _ids(_run(_MISSING, ids))


def to_insert(ids: Collection[str]) -> set[str]:
    """The missing ones. SQLite passes over a few that it has in less time than asking takes."""
    return set(ids) if connection.vendor == "sqlite" and len(ids) <= _FEW else find_missing(ids)


def insert(project_id: str, nodes: Mapping[str, Node]) -> None:
    """In the order of their ids, so that two turns with the same new parts cannot wait for each other."""
    ids = sorted(nodes)
    with connection.cursor() as cursor:
        for start in range(0, len(ids), _ROWS_AT_ONCE):
            batch = ids[start : start + _ROWS_AT_ONCE]
            statement = _INSERT.format(rows=", ".join(["(%s, %s, %s, %s, %s)"] * len(batch)))
            cursor.execute(statement, [value for id in batch for value in (id, project_id, *nodes[id])])


def hold(project_id: str, ids: set[str]) -> set[str]:
    """Those that nobody can delete now until the transaction ends. It never waits, and others may hold them too."""
    if connection.vendor == "sqlite":  # which has one writer at a time
        return ids
    return _ids(_run(f"SELECT id {_AMONG} FOR KEY SHARE SKIP LOCKED", ids, project_id))


def lock(project_id: str, ids: set[str]) -> set[str]:
    """Those that nobody else can hold or lock now until the transaction ends. It never waits."""
    if connection.vendor == "sqlite":
        return ids
    return _ids(_run(f"SELECT id {_AMONG} FOR UPDATE SKIP LOCKED", ids, project_id))


def delete_unless_used(project_id: str, ids: set[str], pointers: Iterable[Column]) -> set[str]:
    """Deletes those that are in none of these columns. Returns the parts that they joined."""
    unused = " AND ".join(_NOT_IN_COLUMN.format(table=table, column=column) for table, column in pointers)
    rows = _run(f"SELECT id, left_id, right_id {_AMONG} AND {unused}", ids, project_id)
    _run(f"DELETE {_AMONG}", _ids(rows), project_id)
    return {_hex(child) for _, *children in rows for child in children if child}


def _run(statement: str, ids: Collection[str], *more: str) -> list[tuple[Any, ...]]:
    if not ids:
        return []
    array = json.dumps(list(ids)) if connection.vendor == "sqlite" else "{" + ",".join(ids) + "}"
    with connection.cursor() as cursor:
        cursor.execute(statement.format(given=_GIVEN[connection.vendor]), [array, *more])
        return cursor.fetchall() if cursor.description else []


def _ids(rows: list[tuple[Any, ...]]) -> set[str]:
    return {_hex(row[0]) for row in rows}


def _hex(id: UUID | str) -> str:
    return id.hex if isinstance(id, UUID) else id
