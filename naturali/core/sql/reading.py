from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.models import Model

M = TypeVar("M", bound=Model)
Reader = Callable[[Any], Any]


def fetch(statement: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def column(statement: str, parameters: Sequence[Any]) -> list[Any]:
    """The values of a statement that selects one column of text or numbers."""
    return [value for (value,) in fetch(statement, parameters)]


def rows(model: type[M], statement: str, parameters: Sequence[Any], *, defer: str = "") -> list[M]:
    """For a statement on one table, whose first `*` stands for the model's columns."""
    found = fetch(statement.replace("*", columns(model, defer=defer), 1), parameters)
    return [_instance(model, values, defer) for values in found]


def first_row(model: type[M], statement: str, parameters: Sequence[Any]) -> M | None:
    found = rows(model, statement, parameters)
    return found[0] if found else None


@cache
def columns(model: type[Model], alias: str = "", defer: str = "") -> str:
    """What to select for `take`, where a statement joins several tables."""
    prefix = f"{alias}." if alias else ""
    return ", ".join(f'{prefix}"{field.column}"' for field in model._meta.fields if field.attname != defer)


def joined(statement: str, parameters: Sequence[Any]) -> Iterator[Any]:
    """The values of a statement's only row, for `take`."""
    return chain.from_iterable(fetch(statement, parameters))


def take(model: type[M], values: Iterator[Any]) -> M | None:
    """The next `columns` of a joined row. None if there is no row, or an outer join found none."""
    own = list(islice(values, len(_readers(model))))
    return _instance(model, own) if own and own[0] is not None else None


def take_fields(row: Model, names: Sequence[str], values: Iterator[Any]) -> None:
    """The next values of a joined row, into these fields."""
    readers = _readers(type(row))
    for name in names:
        setattr(row, name, _read(readers[name], next(values)))


def placeholders(values: Collection[Any]) -> str:
    """What stands within `IN (…)`. No values match no row."""
    return ", ".join(["%s"] * len(values)) or "NULL"


def time(moment: datetime) -> Any:
    """A parameter to compare a column with."""
    return models.DateTimeField().get_db_prep_value(moment, connection)


def for_update(tables: str) -> str:
    """The clause that locks these tables' rows. SQLite has one writer at a time."""
    return f"FOR NO KEY UPDATE OF {tables}" if connection.features.has_select_for_update else ""


def _instance(model: type[M], values: Sequence[Any], defer: str = "") -> M:
    readers = _readers(model, defer)
    return model.from_db(DEFAULT_DB_ALIAS, list(readers), list(map(_read, readers.values(), values)))


def _read(reader: Reader | None, value: Any) -> Any:
    return value if reader is None or value is None else reader(value)


@cache
def _readers(model: type[Model], defer: str = "") -> dict[str, Reader | None]:
    return {field.attname: _reader_of(field) for field in model._meta.fields if field.attname != defer}


def _reader_of(field: "models.Field[Any, Any]") -> Reader | None:
    """SQLite has no booleans, UUIDs or time zones."""
    if isinstance(field, models.ForeignKey):
        return _reader_of(field.target_field)
    if isinstance(field, models.BooleanField | models.UUIDField):
        return field.to_python
    if isinstance(field, models.DateTimeField):
        return _in_utc
    if from_db_value := getattr(field, "from_db_value", None):
        return partial(from_db_value, expression=None, connection=connection)
    return None


def _in_utc(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)
