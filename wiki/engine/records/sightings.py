"""The records in one tool's result, and which id is each one's own.

An order holds its customer's id without being the customer. Nothing here goes by the order of an object's
keys, which PostgreSQL does not keep.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from naturali.turns.facts import PastCall
from wiki.engine.records.names import (
    NAME_WORDS,
    as_id,
    id_fields,
    is_id,
    is_keyed,
    is_short_for,
    kind_of,
    nouns_of,
    only_reads,
    parts_of,
    singular,
    thing_named_by,
    thing_of,
)
from wiki.engine.records.unwrapping import unwrap
from wiki.parsing.tools import Tool
from wiki.parsing.words import sense

Json = Mapping[str, Any]

_DEEPEST = 3
_LONGEST_BARE_ANSWER = 40
_ACKNOWLEDGEMENTS = frozenset({"ok", "success", "succeeded", "successful", "done"})


class Shows(Enum):
    """How far a sighting's fields are the record's."""

    RECORD = auto()
    PERHAPS = auto()  # a write repeats the record's id, beside fields that may be a receipt's
    IF_WHOLE = auto()  # a receipt with an id of its own, unless it has all that the record has
    CHANGES = auto()  # what a write was to change, which its result may not show
    NOTHING = auto()  # a look-up of it gave nothing that can be read


@dataclass(frozen=True, slots=True)
class Sighting:
    """One record, as one result showed it."""

    thing: str  # such as "order"
    id: str  # empty if the result does not say
    fields: Json
    tool: str
    asked_with: Json = field(default_factory=dict)  # the arguments of a look-up
    shows: Shows = Shows.RECORD
    is_subject: bool = False  # the result is about it, and does not merely list it
    is_sure: bool = True  # that the id is its own. Is a prescription's `rx_id`, or its `prescriber_id`?

    @property
    def kind(self) -> str:
        return kind_of(self.thing)


class _Listed(NamedTuple):
    """A record within a result."""

    container: str
    record: Json
    key: str | None = None  # in a map from ids


class Found:
    """A result may list thousands of records, so each is read only when an id that it holds is asked for."""

    def __init__(self, past: PastCall) -> None:
        self._result = _Result(past) if past.settled and past.ok else None
        self._outermost = list(self._result.outermost()) if self._result else []
        self.subjects = [sighting for sighting in self._outermost if sighting.is_subject]
        self._by_id: dict[str, list[Sighting]] = {"": []}

    def with_id(self, id: str) -> list[Sighting]:
        if self._result and id not in self._by_id:
            listed = (each for place in self._holding.get(id, ()) for each in self._result.read(place))
            self._by_id[id] = [each for each in (*self._outermost, *listed) if each.id == id]
        return self._by_id.get(id, [])

    @cached_property
    def _holding(self) -> dict[str, list[_Listed]]:
        holding = defaultdict(list)
        for place in self._result.listed() if self._result else ():
            ids = {as_id(value) for name, value in place.record.items() if is_id(name) or name in NAME_WORDS}
            for id in ids if place.key is None else [place.key]:
                holding[id].append(place)
        return holding


class Sightings:
    """Reads each result once. The calls of one conversation share their results, so they share this too."""

    def __init__(self) -> None:
        self._read: dict[tuple[int, int], tuple[PastCall, Found]] = {}

    def of(self, past: PastCall) -> Found:
        key = (id(past.args), id(past.result))
        if key not in self._read:
            self._read[key] = (past, Found(past))  # which keeps the call alive, and so its ids its own
        return self._read[key][1]


class _Result:
    def __init__(self, past: PastCall) -> None:
        self.past, self.reads = past, only_reads(past.name)
        self.nouns = nouns_of(past.name)
        self.noun = "".join(self.nouns[-1:])
        self.given = self._given_ids()
        self.body = unwrap(past.result, self.noun, set(self.given.values()))
        # The things that it was given, and is named after: "order", for `get_order(order_id)`.
        self.own = [thing for thing in self.given if _names(thing, self.noun) or not self.noun]

    def _given_ids(self) -> dict[str, str]:
        """By thing. An argument that is named after the tool's subject is an id too, as in `get_order(order)`."""
        given, kinds = {}, set(map(kind_of, self.nouns))
        for name, value in self.past.args.items():
            thing = thing_named_by(name, self.past.name)
            if thing and as_id(value) and (is_id(name) or kind_of(thing) in kinds):
                given[thing] = as_id(value)
        return given

    def _seen(self, thing: str, id: str, fields: Json, **how: Any) -> Sighting:
        return Sighting(thing, id, fields, self.past.name, self.past.args if self.reads else {}, **how)

    def outermost(self) -> Iterator[Sighting]:
        body = self.body
        if len(self.own) == 1 and not self.reads:
            yield self._seen(self.own[0], self.given[self.own[0]], self._changes(), shows=Shows.CHANGES)
        if isinstance(body, dict):
            yield from self._of_a_look_up(body) if self.reads else self._of_a_write(body)
        elif self.reads and len(self.given) == 1:
            yield self._bare_answer(body)

    def listed(self) -> Iterable[_Listed]:
        if isinstance(self.body, dict):
            return self._members(self.body, 1)
        return self._listed(self.noun, self.body, 1) if isinstance(self.body, list) else ()

    def read(self, place: _Listed) -> Iterable[Sighting]:
        container, record, key = place
        if key is None:
            return self._listed_record(container, record)
        own = next((name for name in id_fields(record) if as_id(record[name]) == key), "")
        return [self._seen(thing_of(own) or singular(container), key, record)]

    def _changes(self) -> Json:
        """`update_order` changes what it is given, and `ship_order` the order's state."""
        if Tool(self.past.name).deed == sense("change"):
            return self.past.args
        return dict.fromkeys(("status", "state"), self.past.name) if self.noun else {}

    def _of_a_look_up(self, record: Json) -> Iterator[Sighting]:
        """`get_patient_insurance` is about an insurance, and not about the patient."""
        own = _own_id_field(record, [self.noun])
        id = as_id(record[own]) if own else ""
        known_by = {id, *_other_ids(record)}
        asked = [thing for thing, given in self.given.items() if given in known_by] or self.own
        thing = next(iter(asked), "") or thing_of(own or "") or singular(self.noun)
        if not thing:
            return
        if own and thing in self.own and is_id(own) and self._is_another(thing, known_by):
            yield self._seen(thing, id, record)
            return
        subject = self._seen(thing, self.given.get(thing, id), record, is_subject=True)
        yield subject
        for other in known_by - {subject.id, ""}:
            yield replace(subject, id=other, is_subject=False)
        if not subject.id and len(self.given) == 1:
            yield self._seen(thing, min(self.given.values()), record, is_sure=False)

    def _is_another(self, thing: str, known_by: set[str]) -> bool:
        """It was asked for one id and shows another of the same shape. Asked for by name, it may show its id."""
        given = self.given[thing]
        shapes = {re.sub(r"\d", "0", id) for id in known_by}
        return given not in known_by and re.sub(r"\d", "0", given) in shapes

    def _of_a_write(self, record: Json) -> Iterator[Sighting]:
        if str(record.get("status")).lower() in _ACKNOWLEDGEMENTS:
            record = {name: value for name, value in record.items() if name != "status"}
        fresh = {name: record[name] for name in self._fresh_ids(record)}
        made = _own_id_field(fresh, parts_of(self.past.name))
        if made:
            yield self._seen(
                thing_of(made) or singular(self.noun), as_id(record[made]), record, is_subject=True
            )
        repeated = {as_id(record[name]) for name in id_fields(record)}
        for thing, id in self.given.items():
            if not made and (thing in self.own or (record.get("id") and as_id(record["id"]) == id)):
                yield self._seen(thing, id, record)
            elif id in repeated or kind_of(thing) in map(kind_of, self.nouns):
                yield self._seen(thing, id, record, shows=Shows.IF_WHOLE if made else Shows.PERHAPS)

    def _bare_answer(self, answer: Any) -> Sighting:
        """`get_balance(account_id)` answers 120, which is the account's balance."""
        ((thing, id),) = self.given.items()
        name = parts_of(self.past.name)[-1] if self.own else self.noun
        is_prose = isinstance(answer, str) and len(answer) > _LONGEST_BARE_ANSWER
        if answer is not None and not is_prose and kind_of(name) != kind_of(thing):
            return self._seen(thing, id, {name: answer})
        return self._seen(thing, id, {}, shows=Shows.NOTHING if self.own else Shows.CHANGES)

    def _members(self, record: Json, depth: int) -> Iterator[_Listed]:
        if depth > _DEEPEST:
            return
        for name, value in record.items():
            if is_keyed(value):
                yield from self._keyed(name, value, depth)
            elif isinstance(value, dict | list):
                yield from self._listed(name, value if isinstance(value, list) else [value], depth)

    def _listed(self, container: str, values: list[Any], depth: int) -> Iterator[_Listed]:
        for record in values:
            if isinstance(record, dict):
                yield _Listed(container, record)
                yield from self._members(record, depth + 1)

    def _listed_record(self, container: str, record: Json) -> Iterator[Sighting]:
        if all(is_id(name) or name in NAME_WORDS for name in record):
            return  # it only points at a record
        own, fresh = _own_id_field(record, [container]), self._fresh_ids(record)
        if not own and not container and len(fresh) == 1:
            own = fresh[0]
        thing = thing_of(own or "") or singular(container)
        if own or not fresh:
            ids = {as_id(record.get(own or "")), *_other_ids(record)} - {""}
            yield from (self._seen(thing, id, record) for id in ids)
        else:
            yield from (self._seen(thing, as_id(record[name]), record, is_sure=False) for name in fresh)

    def _keyed(self, container: str, records: Json, depth: int) -> Iterator[_Listed]:
        for id, record in records.items():
            yield _Listed(container, record, id)
            yield from self._members(record, depth + 1)

    def _fresh_ids(self, record: Json) -> list[str]:
        return [name for name in id_fields(record) if as_id(record[name]) not in self.given.values()]


def _own_id_field(record: Json, nouns: Sequence[str]) -> str | None:
    """A bare `id`, or else one that is named after one of these nouns."""
    own = [name for name in id_fields(record) if not thing_of(name) or _names(thing_of(name), *nouns)]
    return min(own, key=lambda name: (len(name), name), default=None)


def _other_ids(record: Json) -> set[str]:
    """What else it is known by: an issue has a `number` or a `key` beside its `id`."""
    names = [name for name in record if name in NAME_WORDS or (is_id(name) and not thing_of(name))]
    return {as_id(record[name]) for name in names}


def _names(thing: str, *nouns: str) -> bool:
    return any(kind_of(thing) == kind_of(noun) or is_short_for(thing, noun.lower()) for noun in nouns)
