"""Strict reading of JSON with pydantic, and its refusals in the API's words."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

T = TypeVar("T")
Problem = Mapping[str, Any]  # an item of `ValidationError.errors()`

_UNKNOWN = ("extra_forbidden", "invalid_key")
_COMPLAINTS = {
    "model_type": "must be an object.",
    "string_type": "must be text, and not empty.",
    "string_too_short": "must be text, and not empty.",
    "tuple_type": "must be a list of texts.",
    "bool_type": "must be true or false.",
}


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


class StrictModel(BaseModel):
    """A JSON object with fixed keys. A null or empty field counts as left out.

    A validator's `ValueError` continues a sentence that opens with the field's path: "must be a date."
    """

    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", json_schema_serialization_defaults_required=True
    )

    @classmethod
    def read(cls, data: object, path: str = "") -> Self:
        return read_with(cls.model_validate, data, path)

    def given(self) -> dict[str, Any]:
        """The fields that were not left out."""
        return {name: value for name, value in self if name in self.model_fields_set}

    @model_validator(mode="before")
    @classmethod
    def _leave_out_blanks(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            return data
        known = _keys_of(cls)
        return {name: value for name, value in data.items() if name not in known or not is_blank(value)}


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value in ([], ())


def read_value(annotation: Any, value: object, path: str) -> Any:
    """One value of a type such as `Name`."""
    return read_with(_adapter_for(annotation).validate_python, value, path)


def read_with(validate: Callable[[Any], T], data: object, path: str) -> T:
    """Raises `SpecError`: for every unknown and missing field at once, else for the first bad value."""
    try:
        return validate(data)
    except ValidationError as error:
        raise _refusal(error.errors(include_url=False), data, path) from None


@cache
def _keys_of(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())


@cache
def _adapter_for(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=ConfigDict(strict=True))


def _refusal(problems: Sequence[Problem], data: object, path: str) -> SpecError:
    holders = {problem["loc"][:-1] for problem in problems}
    positions = {holder: _position(holder, data) for holder in holders}
    outermost_first = sorted(problems, key=lambda problem: positions[problem["loc"][:-1]])
    unknown = [_path_of(problem, path) for problem in outermost_first if problem["type"] in _UNKNOWN]
    missing = [_path_of(problem, path) for problem in outermost_first if problem["type"] == "missing"]
    if unknown or missing:
        message = f"{_list_fields('Unknown', unknown)} {_list_fields('Missing', missing)}"
        return SpecError(message.strip(), unknown=unknown, missing=missing)
    causes = [problem for problem in problems if problem["type"] != "default_factory_not_called"]
    first = min(causes, key=lambda problem: _position(problem["loc"], data))
    field = _path_of(first, path)
    if isinstance(raised := first.get("ctx", {}).get("error"), SpecError):
        return SpecError(raised.message, field=field)
    return SpecError(f"{field or 'A rule'} {_complaint(first)}", field=field)


def _position(location: Sequence[str | int], data: Any) -> list[int]:
    """Where a field stands in what was sent. pydantic goes by the order of the class."""
    position = []
    for name in location:
        if not isinstance(data, Mapping) or name not in data:
            break
        position.append(list(data).index(name))
        data = data[name]
    return position


def _path_of(problem: Problem, path: str) -> str:
    location = problem["loc"]
    if location[-1:] == ("[key]",) and problem["type"] not in _UNKNOWN:  # a bad key is the fault of its map
        location = location[:-2]
    steps = [path, *location] if path else location
    return ".".join(map(str, steps))


def _list_fields(adjective: str, paths: Sequence[str]) -> str:
    if not paths:
        return ""
    noun = "field" if len(paths) == 1 else "fields"
    return f"{adjective} {noun}: {', '.join(paths)}."


def _complaint(problem: Problem) -> str:
    details = problem.get("ctx", {})
    match problem["type"]:
        case "value_error":
            return str(details["error"])
        case "string_too_long":
            return f"has {len(problem['input']):,} characters; the limit is {details['max_length']:,}."
        case "literal_error":
            options = re.findall(r"'([^']*)'", details["expected"]) or [details["expected"]]
            return f"must be one of: {', '.join(options)}."
        case other:
            return _COMPLAINTS.get(other) or f"{problem['msg'].removeprefix('Input ')}."
