"""These send no signals and call no `save`, like `bulk_create`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Model

from naturali.core.sql.reading import column, placeholders

Fields = Sequence["models.Field[Any, Any]"]


def insert(*rows: Model) -> None:
    """Rows of any models, within a transaction. Those that the database numbers do not learn their id."""
    tables: dict[type[Model], list[list[Any]]] = defaultdict(list)
    for row in rows:
        tables[type(row)].append(_values(row, _given_fields(type(row))))
    if not tables:
        return
    database = connections[DEFAULT_DB_ALIAS]
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            cursor.execute(*_as_one_statement(tables))
        else:
            for model, table in tables.items():
                cursor.executemany(_insertion(model, 1), table)
    for row in rows:
        _mark_as_saved(row)


def insert_numbered(row: Model, *, unless_taken: bool = False) -> None:
    """A row that has to learn its id. With `unless_taken`, one that a unique index refuses is left without."""
    model = type(row)
    on_conflict = " ON CONFLICT DO NOTHING" if unless_taken else ""
    if ids := column(f"{_insertion(model, 1)}{on_conflict} RETURNING id", _values(row, _given_fields(model))):
        [row.pk] = ids
        _mark_as_saved(row)


def update(row: Model, names: Iterable[str]) -> None:
    """Write these fields of the row."""
    update_each([row], names)


def update_each(rows: Sequence[Model], names: Iterable[str]) -> None:
    """Write these fields of rows of one model, in one round trip."""
    if not rows:
        return
    model = type(rows[0])
    key, fields = model._meta.pk, [_fields_by_name(model)[name] for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    statement = f'UPDATE {model._meta.db_table} SET {changes} WHERE "{key.column}" = %s'
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.executemany(statement, [_values(row, [*fields, key]) for row in rows])


def _as_one_statement(tables: dict[type[Model], list[list[Any]]]) -> tuple[str, list[Any]]:
    """One round trip. Foreign keys are checked at the commit, so the order is free."""
    *earlier, last = [_insertion(model, len(table)) for model, table in tables.items()]
    named = ", ".join(f"insert_{place} AS ({statement})" for place, statement in enumerate(earlier))
    parameters = [value for table in tables.values() for values in table for value in values]
    return (f"WITH {named} {last}" if earlier else last), parameters


def _insertion(model: type[Model], count: int) -> str:
    fields = _given_fields(model)
    names = ", ".join(f'"{field.column}"' for field in fields)
    return f"INSERT INTO {model._meta.db_table} ({names}) VALUES " + ", ".join(
        [f"({placeholders(fields)})"] * count
    )


def _values(row: Model, fields: Fields) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]


@cache
def _given_fields(model: type[Model]) -> Fields:
    return [field for field in model._meta.fields if not isinstance(field, models.AutoField)]


@cache
def _fields_by_name(model: type[Model]) -> dict[str, "models.Field[Any, Any]"]:
    return {name: field for field in model._meta.fields for name in (field.name, field.attname)}


def _mark_as_saved(row: Model) -> None:
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
