"""Plain SQL, for the few look-ups that every turn makes. Everything else uses the ORM.

Building a queryset takes about 1 ms, `raw` a third of that, and a bare cursor a twentieth. A statement names
its project and runs on both databases; tests/turns/test_plain_sql.py checks that it has an index.
`CAST(project_id AS text)` keeps SQLite from choosing an index of the whole project over a narrower one.
"""

from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

M = TypeVar("M", bound=Model)


def rows(model: type[M], statement: str, parameters: Sequence[Any]) -> list[M]:
    return list(model._default_manager.raw(statement, parameters))


def first_row(model: type[M], statement: str, parameters: Sequence[Any]) -> M | None:
    found = rows(model, statement, parameters)
    return found[0] if found else None


def column(statement: str, parameters: Sequence[Any]) -> list[Any]:
    """The values of a statement that selects one column of text or numbers."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return [value for (value,) in cursor]


def placeholders(values: Collection[Any]) -> str:
    """What stands within `IN (…)`. No values match no row."""
    return ", ".join(["%s"] * len(values)) or "NULL"
