"""The functions that conditions have for lists, kinds of id and dates. Each raises on a value of another type."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from datetime import UTC, date, datetime, time
from typing import Any

from wiki.engine.conditions.operators import any_case, calculate, compare, likeness

_KIND = re.compile(r"[#@]?((?:[^\W\d_]+[\s_:./-])+?(?=[^\W_]*\d)|[^\W\d_]+(?=\d))")
_UNIX_SECONDS = range(10**8, 10**11)


def each(records: Any, name: str) -> list[Any]:
    """That field of every record in a list, or in a map from ids. A record without it adds nothing."""
    listed = list(records.values()) if isinstance(records, dict) else _listed(records)
    if not all(isinstance(record, Mapping) for record in listed):
        raise TypeError("each needs records")
    values = [record[name] for record in listed if name in record]
    if listed and not values:
        raise KeyError(name)
    return values


def kind(id: Any) -> Any:
    """ "gift_card" for "gift_card_8812", and the domain of an email address. Of a list, each one's."""
    if isinstance(id, list):
        return [kind(item) for item in id]
    if not isinstance(id, str):
        raise TypeError("kind needs text")
    if "@" in id[1:]:
        return id.rpartition("@")[2].lower()
    found = _KIND.match(id[:200])
    return found[1].rstrip(" _:./-") if found else id


def count(values: Any, wanted: Any) -> int:
    wanted = any_case(wanted)
    return sum(compare(any_case(value), "==", wanted) for value in _listed(values))


def all_among(values: Any, others: Any) -> bool:
    return all(_is_among(others, _listed(values)))


def includes(values: Any, wanted: Any) -> bool:
    """Whether the list holds `wanted`, or any of them."""
    return any(_is_among(values, wanted if isinstance(wanted, list) else [wanted]))


def _is_among(others: Any, values: list[Any]) -> Iterator[bool]:
    """By hash, so that two long lists are not compared pair by pair."""
    alike: dict[Hashable, dict[str, Any]] = defaultdict(dict)
    for other in others if isinstance(others, Mapping) else _listed(others):
        alike[likeness(other)][repr(other)] = other
    return (compare(value, "in", list(alike[likeness(value)].values())) for value in values)


def filled(record: Any, name: str) -> bool:
    if not isinstance(record, Mapping):
        raise TypeError("filled needs a record")
    value = record.get(name)
    return (value.strip() if isinstance(value, str) else value) not in (None, "", [], {})


def percent(share: Any, whole: Any) -> Any:
    return calculate(whole, "*", share, "/", 100)


def hours(start: Any, end: Any) -> float:
    return (_as_time(read_date(end)) - _as_time(read_date(start))).total_seconds() / 3600


def days(start: Any, end: Any) -> float:
    """Whole calendar days where either is a date alone: what expires today has not expired."""
    first, last = read_date(start), read_date(end)
    if isinstance(first, datetime) and isinstance(last, datetime):
        return hours(first, last) / 24
    return (_as_time(last).date() - _as_time(first).date()).days


def years(start: Any, end: Any) -> int:
    """Whole years, as an age is counted."""
    first, last = read_date(start), read_date(end)
    return last.year - first.year - ((last.month, last.day) < (first.month, first.day))


def read_date(value: Any) -> date:
    """ISO 8601 or Unix time. A time without a zone is UTC."""
    if isinstance(value, datetime):
        return value
    if type(value) in (int, float) and int(value) // 1000 in _UNIX_SECONDS:
        value /= 1000
    if type(value) in (int, float) and int(value) in _UNIX_SECONDS:
        return datetime.fromtimestamp(value, UTC)
    if not isinstance(value, str) or value[4:5] != "-":
        raise ValueError("not a date")
    if len(value) == len("2030-01-31"):
        return date.fromisoformat(value)
    moment = datetime.fromisoformat(value)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _as_time(moment: date) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time(), UTC)


def _listed(values: Any) -> list[Any]:
    if not isinstance(values, list):
        raise TypeError("a list is needed")
    return values


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "allAmong": all_among,
    **{each.__name__: each for each in (each, kind, count, includes, filled, percent, hours, days, years)},
}
