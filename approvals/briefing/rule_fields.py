"""Which fields the rules that held a call read."""

import re
from collections.abc import Iterable
from contextlib import suppress

from approvals.readings.facts import conditions_of
from wiki.engine.conditions import BadCondition
from wiki.engine.conditions.plain import read_plain
from wiki.models import ProceduralRule

Place = tuple[str, ...]  # such as ("records", "order", "status")

# For the conditions that are not plain. A name before a bracket is a method.
_DOTTED = re.compile(r"(?<![\w.])(?:args|records|result)(?:\.\w+\b(?!\s*\())+")


def places_read(rules: Iterable[ProceduralRule]) -> list[Place]:
    sources = [source for rule in rules for source in conditions_of(rule.bare_spec).values()]
    return list(dict.fromkeys(place for source in sources for place in _places_in(source)))


def below(places: Iterable[Place], *start: str) -> list[Place]:
    """The rest of each place that begins with `start` and goes further."""
    return [place[len(start) :] for place in places if place[: len(start)] == start and place != start]


def _places_in(source: str) -> list[Place]:
    with suppress(BadCondition):
        if chain := read_plain(source):
            return [path.parts for comparison in chain.comparisons for path in comparison.paths]
    return [tuple(dotted.split(".")) for dotted in _DOTTED.findall(source)]
