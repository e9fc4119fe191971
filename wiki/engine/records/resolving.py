"""Which of the records that the agent has seen a call is about."""

import json
import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from naturali.core.text import shorten
from naturali.turns.facts import Call
from wiki.engine.conditions import Undecidable
from wiki.engine.records.merging import Merged, merge
from wiki.engine.records.names import (
    as_id,
    is_id,
    kind_of,
    nouns_of,
    only_reads,
    singular,
    thing_named_by,
    thing_of,
)
from wiki.engine.records.sightings import Found, Json, Sighting, Sightings
from wiki.parsing.words import CUSTOMER

_DISTINCTIVE = re.compile(r"(?=.*\d)(?=.*[^\W\d]).{4,}")  # customer 7 and order 7 are two records
_CUSTOMER = re.compile(CUSTOMER)
# Some teams give every tool such an argument. It says why a call is made, and not which record is meant.
_REMARKS = frozenset({"reason", "reasoning", "explanation", "justification", "thought", "comment", "purpose"})


class NotLookedUp(Undecidable):
    """The agent can settle this doubt itself. The message says what it lacks."""

    @property
    def advice(self) -> str:
        return f"The rule depends on {self}. Look it up, then try again."


class Records:
    """A record has the newest value of each field, whether a look-up or a write showed it."""

    def __init__(self, call: Call, sightings: Sightings | None = None) -> None:
        self._call = call
        self._sightings = sightings or Sightings()

    def get(self, thing: str) -> Json | list[Json] | None:
        ids = self._arguments.get(thing)
        if not isinstance(ids, list):
            merged = self._resolve(thing)
            return merged.fields if merged else None
        found = [self._with_id(thing, as_id(id)) for id in ids]
        return [merged.fields for merged in found if merged] if all(found) else None

    def seen(self) -> dict[str, Any]:
        """Every record that a condition on this call could read, each under one name."""
        subjects = (sighting.thing for found in self._found for sighting in found.subjects)
        linked = (thing for thing, (is_by_id, _) in self._links.items() if is_by_id)
        records: dict[str, Any] = {}
        for thing in dict.fromkeys([*self._arguments, *linked, *subjects]):
            record = self.get(thing) if thing.isidentifier() and thing.isascii() else None
            if record and (thing in self._arguments or record not in records.values()):
                records[thing] = record
        return records

    def doubt_about(self, thing: str) -> Undecidable | None:
        """Why a condition on this record came to nothing, if looking it up would help or has not."""
        id, record = self._missing_id(thing), self.get(thing)
        words = singular(thing).replace("_", " ")
        what = f"{words} {json.dumps(shorten(id, 80), ensure_ascii=False)}" if id else f"the {words}"
        if isinstance(record, list):
            return None
        if (merged := self._resolve(thing)) and merged.is_outdated:
            return NotLookedUp(f"{what}, which may have changed since it was looked up")
        if self._was_asked_for(thing, id):
            return Undecidable(f"looking up {what} did not show it") if record is None else None
        return NotLookedUp(f"{what}, which has not been looked up")

    @cached_property
    def _found(self) -> list[Found]:
        return [self._sightings.of(past) for past in self._call.history]

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        """By the thing that each would name. `order_id` goes before `order`, and both before `input.order_id`."""
        args = self._call.args or {}
        inner = {name: id for value in args.values() if isinstance(value, dict) for name, id in value.items()}
        flat = {name: id for name, id in inner.items() if is_id(name) and thing_of(name)} | dict(args)
        return {thing_named_by(name, self._call.name): flat[name] for name in sorted(flat, key=is_id)}

    @cached_property
    def _named(self) -> dict[str, Merged]:
        """The records that single arguments name."""
        seen = {thing: self._with_id(thing, as_id(value)) for thing, value in self._arguments.items()}
        return {thing: merged for thing, merged in seen.items() if merged}

    @cached_property
    def _links(self) -> dict[str, tuple[bool, set[str]]]:
        """By thing, what those records hold of it, and whether under the name of an id: `user_id`, not `user`."""
        ids, by_id = defaultdict(set), set()
        for merged in self._named.values():
            for name, value in merged.fields.items():
                if (id := as_id(value.get("id") if isinstance(value, dict) else value)) and thing_of(name):
                    ids[thing_of(name)].add(id)
                    by_id |= {thing_of(name)} if is_id(name) else set()
        return {thing: (thing in by_id, held) for thing, held in ids.items()}

    def _ids_of(self, thing: str) -> set[str] | None:
        """Those that the call gives for it, or else that its records do. None if nothing names such a thing."""
        if thing in self._arguments:
            return {as_id(self._arguments[thing])}
        alike = [id for name, id in self._arguments.items() if kind_of(name) == kind_of(thing)]
        if alike:  # `records.account`, of a call with `from_account_id`
            return set(map(as_id, alike))
        return self._links[thing][1] if thing in self._links else None

    def _resolve(self, thing: str) -> Merged | None:
        """The one that the call names; else one that those records name; else one fetched for them."""
        if thing in self._arguments:
            return self._named.get(thing)
        ids = self._ids_of(thing)
        if ids is None:
            return self._fetched_alongside(thing)
        return self._with_id(thing, min(ids)) if len(ids) == 1 else None

    def _missing_id(self, thing: str) -> str:
        given = self._arguments.get(thing)
        if isinstance(given, list):
            return next((as_id(id) for id in given if self._with_id(thing, as_id(id)) is None), "")
        return min(self._ids_of(thing) or {""})

    def _was_asked_for(self, thing: str, id: str) -> bool:
        """So that an agent whose look-up fails is not sent round in circles."""
        for past in self._call.history:
            is_its_look_up = kind_of("".join(nouns_of(past.name)[-1:])) in ("", kind_of(thing))
            is_for_it = (not id or id in map(as_id, past.args.values())) and not self._differs_from(past.args)
            if past.settled and only_reads(past.name) and is_its_look_up and is_for_it:
                return True
        return False

    def _with_id(self, thing: str, id: str) -> Merged | None:
        sightings = [sighting for found in self._found for sighting in found.with_id(id)]
        return (
            merge(sighting for sighting in sightings if self._is_of(sighting, thing)) if sightings else None
        )

    def _is_of(self, sighting: Sighting, thing: str) -> bool:
        """Tools call one thing by several names, so an id that no other record could have is enough."""
        if _DISTINCTIVE.match(sighting.id):
            if sighting.is_sure:
                return True
        elif self._is_from_elsewhere(sighting):
            return False
        if sighting.kind in (kind_of(thing), "") and (sighting.kind or sighting.is_sure):
            return True
        is_what_the_tool_acts_on = sighting.kind in map(kind_of, nouns_of(self._call.name))
        has_no_other_name = sighting.kind not in map(kind_of, self._arguments)
        is_its_own = thing in self._arguments and not _CUSTOMER.fullmatch(thing)
        return is_what_the_tool_acts_on and has_no_other_name and is_its_own

    def _is_from_elsewhere(self, sighting: Sighting) -> bool:
        """As a room of the same number in another hotel is. A list's filter, such as `status`, is no place."""
        filters = () if sighting.is_subject else sighting.fields
        return self._differs_from(
            {name: value for name, value in sighting.asked_with.items() if name not in filters}
        )

    def _differs_from(self, args: Json) -> bool:
        ours = self._call.args or {}
        shared = [name for name in args.keys() & ours.keys() if name not in _REMARKS]
        return any(as_id(args[name]).casefold() != as_id(ours[name]).casefold() for name in shared)

    def _fetched_alongside(self, thing: str) -> Merged | None:
        """As a patient's insurance is. One that was fetched for other ids belongs to another call."""
        subjects = [each for found in self._found for each in found.subjects if each.thing == thing]
        fitting = [each for each in subjects if only_reads(each.tool) and not self._is_for_another(each)]
        chosen = list(filter(self._is_tied, fitting)) or [
            each for each in fitting if self._may_be_the_one(each)
        ]
        ids = {sighting.id for sighting in chosen if sighting.id}
        if len(ids) > 1:
            return None
        return (self._with_id(thing, min(ids)) if ids else None) or merge(chosen)

    def _is_for_another(self, sighting: Sighting) -> bool:
        for name, value in sighting.asked_with.items():
            ids = self._ids_of(thing_named_by(name, sighting.tool)) if is_id(name) else None
            if ids is not None and as_id(value) not in ids:
                return True
        return self._differs_from(sighting.asked_with)

    def _is_tied(self, sighting: Sighting) -> bool:
        """It was fetched with an argument that this call has too, or with an id that its records hold."""
        ours = self._call.args or {}
        names = [name for name in sighting.asked_with if is_id(name) or name in ours]
        return any(self._ids_of(thing_named_by(name, sighting.tool)) for name in names)

    def _may_be_the_one(self, sighting: Sighting) -> bool:
        """With nothing to tie it to the call, it must be of the conversation, and not what the tool acts on."""
        if not sighting.asked_with:
            return True
        is_acted_on = sighting.kind in map(kind_of, nouns_of(self._call.name)[-1:])
        is_one_of_the_named = any(sighting.fields is merged.fields for merged in self._named.values())
        is_of_the_conversation = bool(self._named) or _CUSTOMER.fullmatch(sighting.thing) is not None
        return is_of_the_conversation and not is_acted_on and not is_one_of_the_named
