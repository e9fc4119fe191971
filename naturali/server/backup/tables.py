"""Rows as lines of JSON. Models come from the migrations, so every app and every older schema is covered."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from types import SimpleNamespace
from typing import Any

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, Model

Table = type[Model]
MigrationKey = tuple[str, str]

BATCH = 500
# Django fills the first two itself. A session is a credential, and signing in again costs little.
SKIPPED_APPS = {"auth", "contenttypes", "sessions"}


def tables_at(loader: MigrationLoader, migrations: Iterable[MigrationKey]) -> list[Table]:
    models = loader.graph.make_state(sorted(migrations)).apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.app_label not in SKIPPED_APPS and not model._meta.proxy]


def dump_rows(table: Table) -> Iterator[bytes]:
    fields = _columns(table)
    rows = table._base_manager.order_by().values_list(*(field.attname for field in fields))
    for row in rows.iterator(BATCH):
        values = {field.column: _to_json(field, value) for field, value in zip(fields, row, strict=True)}
        yield json.dumps(values).encode() + b"\n"


def load_rows(table: Table, lines: Iterable[bytes]) -> int:
    """By plain SQL, which keeps every id and also works for a model that spans two tables."""
    fields, quote = _columns(table), connection.ops.quote_name
    names = ", ".join(quote(str(field.column)) for field in fields)
    places = ", ".join(["%s"] * len(fields))
    sql = f"INSERT INTO {quote(table._meta.db_table)} ({names}) VALUES ({places})"
    rows = ([_to_database(field, row[field.column]) for field in fields] for row in map(json.loads, lines))
    count = 0
    with connection.cursor() as cursor:
        while batch := list(islice(rows, BATCH)):
            cursor.executemany(sql, batch)
            count += len(batch)
    return count


def _columns(table: Table) -> "list[Field[Any, Any]]":
    return [field for field in table._meta.local_fields if field.concrete]


def _to_json(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    row: Any = SimpleNamespace(**{field.attname: value})
    return field.value_to_string(row)


def _to_database(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None:
        return None
    return field.get_db_prep_save(field.to_python(value), connection)
