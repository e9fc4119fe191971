"""Strict readers for the fields of a rule. Each takes a JSON value and its dotted path."""

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from wiki.engine import periods
from wiki.engine.conditions import CALL_VARIABLES, BadCondition, compile_condition

Reader = Callable[[Any, str], Any]
Shapes = Mapping[Any, Mapping[str, Reader]]

MAX_ITEMS = 200
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class SpecError(ValueError):
    """A rule that cannot be read. `field` is the dotted path of the first thing wrong with it."""

    def __init__(
        self, message: str, *, field: str = "", unknown: Sequence[str] = (), missing: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.field = field or next(iter([*unknown, *missing]), "")
        self.unknown = list(unknown)
        self.missing = list(missing)

    @property
    def meta(self) -> dict[str, Any]:
        """The `meta` of the API's error."""
        meta = {"field": self.field, "unknownFields": self.unknown, "missingFields": self.missing}
        return {name: value for name, value in meta.items() if value}


def fields_of(
    data: object, path: str, readers: Mapping[str, Reader], required: Collection[str] = ()
) -> dict[str, Any]:
    """The fields that are set. Reports every unknown and missing one at once, nested ones too."""
    if not isinstance(data, Mapping):
        raise SpecError(f"{path or 'A rule'} must be an object.", field=path)
    prefix = f"{path}." if path else ""
    given = {name: value for name, value in data.items() if name in readers and not _blank(value)}
    unknown = [f"{prefix}{name}" for name in data if name not in readers]
    missing = [f"{prefix}{name}" for name in required if name not in given]
    values, errors = {}, []
    for name, value in given.items():
        try:
            values[name] = readers[name](value, prefix + name)
        except SpecError as error:
            errors.append(error)
            unknown += error.unknown
            missing += error.missing
    if unknown or missing:
        raise _wrong_fields(unknown, missing)
    if errors:
        raise errors[0]
    return values


def typed(data: object, path: str, shapes: Shapes) -> Any:
    """An instance of whichever of `shapes` the object's `type` names."""
    if not isinstance(data, Mapping):
        raise SpecError(f'{path} must be an object with a "type".', field=path)
    if _blank(data.get("type")):
        raise _wrong_fields([], [f"{path}.type"])
    by_type = {shape.type: shape for shape in shapes}
    shape = by_type[choice(*by_type)(data["type"], f"{path}.type")]
    required = [field.name for field in dataclasses.fields(shape) if field.default is dataclasses.MISSING]
    rest = {name: value for name, value in data.items() if name != "type"}
    return shape(**fields_of(rest, path, shapes[shape], required))


def text(limit: int) -> Reader:
    def read(value: object, path: str) -> str:
        if not isinstance(value, str) or not (clean := _UNSTORABLE.sub("", value).strip()):
            raise SpecError(f"{path} must be text, and not empty.", field=path)
        if len(clean) > limit:
            raise SpecError(f"{path} has {len(clean):,} characters; the limit is {limit:,}.", field=path)
        return clean

    return read


def texts(limit: int) -> Reader:
    def read(value: object, path: str) -> tuple[str, ...]:
        if not isinstance(value, list | tuple):
            raise SpecError(f"{path} must be a list of texts.", field=path)
        if len(value) > MAX_ITEMS:
            raise SpecError(f"{path} has {len(value):,} items; the limit is {MAX_ITEMS}.", field=path)
        return tuple(dict.fromkeys(text(limit)(item, f"{path}.{at}") for at, item in enumerate(value)))

    return read


names = texts(200)
phrases = texts(500)
examples = texts(2000)


def name_or_names(value: object, path: str) -> Any:
    return names([value] if isinstance(value, str) else value, path)


def argument_pairs(value: object, path: str) -> tuple[tuple[str, str], ...]:
    if isinstance(value, Mapping):
        name = text(200)
        return tuple(sorted((name(ours, path), name(value[ours], f"{path}.{ours}")) for ours in value))
    return tuple((name, name) for name in names(value, path))


def choice(*options: str) -> Reader:
    def read(value: object, path: str) -> object:
        if value not in options:
            raise SpecError(f"{path} must be one of: {', '.join(options)}.", field=path)
        return value

    return read


def flag(value: object, path: str) -> bool:
    if not isinstance(value, bool):
        raise SpecError(f"{path} must be true or false.", field=path)
    return value


def count(value: object, path: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= 1_000_000:
        raise SpecError(f"{path} must be a whole number from 1 to 1,000,000.", field=path)
    return value


def period(value: object, path: str) -> str:
    if not isinstance(value, str) or not periods.PERIOD.fullmatch(value):
        raise SpecError(f"{path} must be a length of time, such as 30d, 12h or 15m.", field=path)
    if periods.length_of(value) > periods.LONGEST:
        raise SpecError(f"{path} is over ten years. Leave it out to count for ever.", field=path)
    return value


def condition(value: object, path: str, variables: frozenset[str] = CALL_VARIABLES) -> str:
    source: str = text(2000)(value, path)
    try:
        compile_condition(source).require_known_names(variables)
    except BadCondition as error:
        raise SpecError(f"{path} is not a valid condition: {error}", field=path) from error
    return source


def result_condition(value: object, path: str) -> str:
    return condition(value, path, CALL_VARIABLES | {"result"})


def sound_condition(source: str, path: str) -> None:
    try:
        compile_condition(source).require_sound_literals()
    except BadCondition as error:
        raise SpecError(f"{path} is not a valid condition: {error}", field=path) from error


def _blank(value: object) -> bool:
    return value is None or value in ([], ()) or (isinstance(value, str) and not value.strip())


def _wrong_fields(unknown: Sequence[str], missing: Sequence[str]) -> SpecError:
    lists = {"Unknown": unknown, "Missing": missing}
    sentences = [f"{word} field{'s' * (len(of) > 1)}: {', '.join(of)}." for word, of in lists.items() if of]
    return SpecError(" ".join(sentences), unknown=unknown, missing=missing)
