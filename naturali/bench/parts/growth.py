from statistics import median
from typing import NamedTuple

from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts.base import Column
from naturali.bench.timing import in_turns


class Pair(NamedTuple):
    """Two installations: one has `size` of `what`, and the other ten times as many."""

    what: str
    size: int
    small: Installation
    large: Installation


def measure(column: Column, pair: Pair) -> None:
    with pair.small.serving(), pair.large.serving():
        few, many = Client(pair.small), Client(pair.large)
        before, _, after, _ = in_turns(column.rounds(80), few.begin, few.complete, many.begin, many.complete)
    work = f"Begin a turn with {pair.size * 10:,} {pair.what}"
    column.add_ratio(work, median(after), median(before), 2, f"with {pair.size:,}")
