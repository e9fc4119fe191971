"""Plain SQL, for the reads and writes that every turn makes. Everything else uses the ORM.

Building a queryset takes 0.5 to 1.5 ms, and running its statement a tenth of that. A statement names its project
and runs on both databases; tests/turns/test_plain_sql.py checks that it has an index.
`CAST(project_id AS text)` keeps SQLite from choosing an index of the whole project over a narrower one.
"""

from naturali.core.sql.look_ups import Found, LookUp
from naturali.core.sql.reading import (
    column,
    columns,
    fetch,
    first_row,
    for_update,
    joined,
    placeholders,
    rows,
    take,
    take_fields,
    time,
)
from naturali.core.sql.writing import insert, insert_numbered, update, update_each

__all__ = [
    "Found",
    "LookUp",
    "column",
    "columns",
    "fetch",
    "first_row",
    "for_update",
    "insert",
    "insert_numbered",
    "joined",
    "placeholders",
    "rows",
    "take",
    "take_fields",
    "time",
    "update",
    "update_each",
]
