"""How alike two calls of one tool are, from 0 to 1."""

import re
from collections.abc import Collection, Mapping, Set
from typing import Any

from naturali.turns.counting.amounts import read_amount
from naturali.turns.facts import spelling
from wiki.engine.records.names import is_id

_WEIGHT_IF_READ = 3  # of an argument that a holding rule reads, against another
_COMPARED_LENGTH = 500


def arguments_likeness(ours: Mapping[str, Any], theirs: Mapping[str, Any], read: Collection[str]) -> float:
    weights = {name: _WEIGHT_IF_READ if name in read else 1 for name in ours.keys() | theirs.keys()}
    if not weights:
        return 1
    shared = ours.keys() & theirs.keys()
    alike = sum(weights[name] * _value_likeness(name, ours[name], theirs[name]) for name in shared)
    return alike / sum(weights.values())


def overlap(ours: Set[str], theirs: Set[str]) -> float:
    either = ours | theirs
    return len(ours & theirs) / len(either) if either else 1


def _value_likeness(name: str, ours: Any, theirs: Any) -> float:
    our_text, their_text = spelling(ours), spelling(theirs)
    if our_text == their_text:
        return 1
    if is_id(name):  # order 1001 is no more like order 1002 than like any other
        return 0
    our_number, their_number = read_amount(ours), read_amount(theirs)
    if our_number is None or their_number is None:
        return overlap(_words_in(our_text), _words_in(their_text))
    if our_number == their_number:
        return 1
    smaller, larger = sorted([our_number, their_number], key=abs)
    return max(float(smaller / larger), 0)


def _words_in(text: str) -> set[str]:
    start = text[:_COMPARED_LENGTH]
    return set(re.findall(r"\w+", start)) or {start}
