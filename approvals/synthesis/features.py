"""What a region can limit in a tool's calls: numbers, the sizes of lists, and values of few kinds. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from naturali.masking.kinds import STAND_IN
from naturali.turns.facts import Call
from wiki.engine.coercion import coerce, number_or_text
from wiki.engine.conditions.terms import ARGS, Path, Term, apply
from wiki.engine.records.names import is_id

_MOST_KINDS = 8
_LONGEST_KIND = 40
_DEEPEST = 3


@dataclass(frozen=True, slots=True)
class Feature:
    path: Path
    is_number: bool = False  # else it is a kind
    is_size: bool = False
    may_be_negative: bool = False
    kinds: tuple[Any, ...] = ()  # all that there are, where the tool says so
    is_rare: bool = False  # most calls leave it out

    @property
    def term(self) -> Term:
        return apply("size", self.path) if self.is_size else self.path

    def of(self, call: Call) -> Any:
        """None if the call has no such value."""
        value = coerce(call.args, call.schema)
        for name in self.path.parts[1:]:
            value = value.get(name) if isinstance(value, Mapping) else None
        if self.is_size:
            return len(value) if isinstance(value, list) else None
        if self.is_number:
            return _as_number(value)
        return None if isinstance(value, list | Mapping) else value


def features_of(calls: Sequence[Call]) -> list[Feature]:
    """Of one tool. The first call's schema counts."""
    arguments = [coerce(call.args, call.schema) for call in calls if call.args is not None]
    return list(_features_in(ARGS, arguments, calls[0].schema))


def _features_in(parent: Path, objects: Sequence[Mapping[str, Any]], schema: object) -> Iterator[Feature]:
    declared = _object(_object(schema).get("properties"))
    for name in sorted({*declared, *(name for each in objects for name in each)}):
        path, own_schema = parent / name, _without_null(declared.get(name))
        values = [each[name] for each in objects if each.get(name) is not None]
        if len(values) < len(objects) / 2:
            if _may_matter(name, values, own_schema):
                yield Feature(path, is_rare=True)
        elif all(isinstance(value, Mapping) for value in values) and len(path.parts) <= _DEEPEST:
            yield from _features_in(path, values, own_schema)
        elif feature := _feature(path, values, own_schema):
            yield feature


def _feature(path: Path, values: Sequence[Any], schema: Mapping[str, Any]) -> Feature | None:
    """None for ids, masked values and free text, which differ from call to call."""
    if any(isinstance(value, list) for value in values):
        return Feature(path, is_number=True, is_size=True)
    if isinstance(kinds := schema.get("enum"), list):
        return Feature(path, kinds=tuple(kind for kind in kinds if isinstance(kind, str | int | float)))
    if all(isinstance(value, bool) for value in values):
        return Feature(path, kinds=(False, True))
    if is_id(path.parts[-1]) or any(STAND_IN.search(str(value)) for value in values):
        return None
    if _are_quantities(values):
        lowest = _as_number(schema.get("minimum", schema.get("exclusiveMinimum")))
        return Feature(path, is_number=True, may_be_negative=lowest is None or lowest < 0)
    are_short_texts = all(isinstance(value, str) and len(value) <= _LONGEST_KIND for value in values)
    return Feature(path) if are_short_texts and len(set(values)) <= _MOST_KINDS else None


def _may_matter(name: str, values: Sequence[Any], schema: Mapping[str, Any]) -> bool:
    """An option such as `force` does, even if no call has used it yet. A note does not."""
    is_declared_so = "enum" in schema or schema.get("type") in ("number", "integer", "boolean")
    return not is_id(name) and (is_declared_so or any(not isinstance(value, str) for value in values))


def _are_quantities(values: Sequence[Any]) -> bool:
    """Amounts may come as text. Digits that always have the same length are a code."""
    if any(type(value) in (int, float) for value in values):
        return True
    if any(_as_number(value) is None for value in values):
        return False
    return len({len(value) for value in values}) > 1 or any("." in value for value in values)


def _as_number(value: Any) -> float | None:
    number = number_or_text(value) if isinstance(value, str) else value
    return number if isinstance(number, int | float) and not isinstance(number, bool) else None


def _without_null(schema: object) -> Mapping[str, Any]:
    """An optional argument is often declared as its type, or null."""
    own = _object(schema)
    if isinstance(options := own.get("anyOf"), list):
        return next((option for option in map(_object, options) if option.get("type") != "null"), own)
    if isinstance(types := own.get("type"), list):
        return {**own, "type": next((each for each in types if each != "null"), None)}
    return own


def _object(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
