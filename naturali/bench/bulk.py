"""Copies of a real row, written straight to its table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Model


@contextmanager
def bulk_loading() -> Iterator[None]:
    """One transaction without foreign key checks, then fresh statistics where the server would gather them."""
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL session_replication_role = replica")
        else:
            cursor.execute("PRAGMA cache_size = -500000")
        yield
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")
        else:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def copy_row(row: Model, changed: Sequence[str], copies: Iterable[Sequence[Any]]) -> None:
    """Each copy gives the `changed` columns, as the database takes them."""
    table, key = row._meta.db_table, row._meta.pk.column
    kept = [f.column for f in row._meta.concrete_fields if f.column not in (*changed, key)]
    names = ", ".join(f'"{name}"' for name in (*changed, *kept))
    with connection.cursor() as cursor:
        cast = "::text" if connection.vendor == "postgresql" else ""
        as_text = ", ".join(f'"{name}"{cast}' for name in kept)
        cursor.execute(f"SELECT {as_text} FROM {table} WHERE {key} = %s", [row.pk])
        same = cursor.fetchone()
        rows = ((*copy, *same) for copy in copies)
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} ({names}) FROM STDIN") as stream:
                for values in rows:
                    stream.write_row(values)
        else:
            marks = ", ".join(["%s"] * (len(changed) + len(kept)))
            cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", list(rows))
