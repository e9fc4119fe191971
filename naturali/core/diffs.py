"""What changed between two texts."""

import re
from collections.abc import Iterable, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile
from typing import NamedTuple

CONTEXT_LINES = 3
MAX_COMPARISONS = 1_000_000
MIN_SHARED_WORDS = 0.5  # with fewer, nearly all would be marked
_WORD = re.compile(r"([\u3040-\u30ff\u3400-\u9fff]|[^\s.,;:!?\u3040-\u30ff\u3400-\u9fff]+(?:[.,:]\d+)*)")


class BoundedMatcher(SequenceMatcher[str]):
    """difflib's time can grow with the cube of the length. Past a limit this matches only equal ends.

    Its differences are then still true, but may be wider than they need be.
    """

    def __init__(self, old: Sequence[str], new: Sequence[str], *, autojunk: bool = False) -> None:
        super().__init__(None, old, new, autojunk)
        self._old, self._new, self._left = old, new, MAX_COMPARISONS
        places = self.b2j  # type: ignore[attr-defined]  # documented, but missing from the stubs
        self._costs = [0, *accumulate(1 + len(places.get(item, ())) for item in old)]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        ahi, bhi = len(self._old) if ahi is None else ahi, len(self._new) if bhi is None else bhi
        if (cost := self._costs[ahi] - self._costs[alo]) <= self._left:
            self._left -= cost
            return super().find_longest_match(alo, ahi, blo, bhi)
        old, new = range(alo, ahi), range(blo, bhi)
        if size := self._count_equal(old, new):
            return Match(alo, blo, size)
        size = self._count_equal(reversed(old), reversed(new))
        return Match(ahi - size, bhi - size, size)

    def _count_equal(self, old: Iterable[int], new: Iterable[int]) -> int:
        are_equal = (self._old[one] == self._new[other] for one, other in zip(old, new, strict=False))
        return sum(takewhile(bool, are_equal))


class Line(NamedTuple):
    change: str  # "added", "removed" or "" for context
    text: str


def diff_text(old: str, new: str) -> list[Line]:
    before, after = old.splitlines(), new.splitlines()
    lines: list[Line] = []
    for group in BoundedMatcher(before, after, autojunk=True).get_grouped_opcodes(CONTEXT_LINES):
        if lines:
            lines.append(Line("", "⋯"))
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                lines += [Line("", text) for text in before[old_start:old_end]]
            else:
                lines += [Line("removed", text) for text in before[old_start:old_end]]
                lines += [Line("added", text) for text in after[new_start:new_end]]
    return lines


class Piece(NamedTuple):
    is_marked: bool
    text: str


def mark_own_words(text: str, other: str) -> list[Piece]:
    """The whole of a short text, with the words marked that the other lacks in that place."""
    parts = _WORD.split(text)  # words at the odd places, and what lies between them at the even ones
    words, others = ([word.casefold() for word in each] for each in (parts[1::2], _WORD.findall(other)))
    matcher = BoundedMatcher(words, others)
    if matcher.ratio() < MIN_SHARED_WORDS:
        return [Piece(False, text)]
    pieces, done = [], 0
    for tag, start, end, _, _ in matcher.get_opcodes():
        if tag in ("replace", "delete"):
            pieces.append(Piece(False, "".join(parts[done : 2 * start + 1])))
            pieces.append(Piece(True, "".join(parts[2 * start + 1 : 2 * end])))
            done = 2 * end
    return [*pieces, Piece(False, "".join(parts[done:]))]
