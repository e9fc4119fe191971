"""Querysets that are compiled once, for the look-ups that every turn makes.

Django takes ten times as long to build and compile such a query as the database takes to answer it.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")

_MAX_SHAPES = 256


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Calling the result gives the rows of `build(...)`.

    `build` runs once, with a stand-in for each text that is not empty, also within a list. So it may only
    compare texts for equality, and must read nothing but its arguments: not the clock, for one.
    """

    @lru_cache(maxsize=_MAX_SHAPES)
    def compiled(vendor: str, shapes: tuple[Any, ...], names: tuple[str, ...]) -> _Compiled:
        places = count()
        values = [_stand_in(shape, places) for shape in shapes]
        unnamed = len(values) - len(names)
        call: Callable[..., QuerySet[Any, Row]] = build
        return _Compiled(call(*values[:unnamed], **dict(zip(names, values[unnamed:], strict=True))))

    @wraps(build)
    def run(*args: P.args, **kwargs: P.kwargs) -> list[Row]:
        texts: list[str] = []
        shapes = tuple(_shape(value, texts) for value in (*args, *kwargs.values()))
        connection = connections[DEFAULT_DB_ALIAS]
        try:
            return compiled(connection.vendor, shapes, tuple(kwargs)).rows(connection, texts)
        except EmptyResultSet:
            return []

    return run


def _shape(value: Any, texts: list[str]) -> Any:
    """What of the value can change the SQL. Its texts go to `texts`."""
    if isinstance(value, list):
        return tuple(_shape(item, texts) for item in value)
    if isinstance(value, str) and value:
        texts.append(value)
        return str
    return value


def _stand_in(shape: Any, places: Iterator[int]) -> Any:
    if isinstance(shape, tuple):
        return [_stand_in(item, places) for item in shape]
    return f"\0{next(places)}\0" if shape is str else shape


def _place_of(parameter: Any) -> int | None:
    if "\0" not in str(parameter):
        return None
    before, place, after = parameter.split("\0")
    if before or after:
        raise TypeError("A prepared query may only compare its texts for equality.")
    return int(place)


class _Compiled:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._queryset: Any = queryset
        self._compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, parameters = self._compiler.as_sql()
        self._parameters = [(_place_of(parameter), parameter) for parameter in parameters]

    def rows(self, connection: Any, texts: list[str]) -> list[Any]:
        """Django still runs the query and makes the rows, on copies, since threads share the originals."""
        parameters = [fixed if place is None else texts[place] for place, fixed in self._parameters]
        compiler, query = _shallow(self._compiler), _shallow(self._queryset.query)
        compiler.connection, compiler.as_sql = connection, lambda: (self._sql, parameters)
        query.get_compiler = lambda *args, **kwargs: compiler
        queryset = _shallow(self._queryset)
        queryset._query = query
        return list(queryset)


def _shallow(original: Any) -> Any:
    """`copy` would run a queryset, to pickle its rows."""
    twin = object.__new__(type(original))
    vars(twin).update(vars(original))
    return twin
