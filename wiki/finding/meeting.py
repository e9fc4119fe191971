"""How well each of a reason's words meets a field's name, its description and its values."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from naturali.embeddings import Embedder
from wiki.engine.records.names import kind_of, parts_of
from wiki.finding.faults import Shape
from wiki.finding.fields import Field
from wiki.finding.holds import Holds
from wiki.finding.likeness import Meanings, spelt_alike
from wiki.finding.said import Said
from wiki.parsing.words import stems

Strengths = NDArray[np.float64]  # from 0 to 1, one for each word

# From `SPELT` on, a word is spelt like its match, and not merely near it in meaning.
FAINT, NEAR, STRONG, SPELT = 0.4, 0.5, 0.6, 0.8
_BY_MEANING = 0.75
_IF_SPELT_ELSEWHERE = 0.4  # a word that names something needs no other meaning
_INDIRECTLY = 0.45  # by the field's record, its description or the shape of the test
_OF_ANOTHER_VALUE = 0.7
_OF_THE_TOOLS_OWN = 0.45  # any reason may name what the tool does
_IDLE = frozenset(
    {"is", "has", "of", "on", "at", "to", "in", "by", "with", "for", "the", "a", "id", "per", "com"}
)
# The words that speak for a shape of test, whatever its fields.
_CUES = {
    Shape.MORE: r"more|over|above|exceed\w*|bigg?e?r?|larger|higher|greater|less|fewer|under|below|lower"
    r"|small(?:er)?|short|enough|insufficient|covers?|beyond|much|many|full|shrink\w*|remov\w+|reduc\w+|[di][en]creas\w+",
    Shape.SAME: r"same|match\w*|mismatch\w*|equals?|differ\w*|exactly|own|another|other|elses?|back|wrong"
    r"|original|belongs?|across|cross|self|themselves|whoever",
    Shape.AMONG: r"among|list|listed|file|belongs?|wrong|made|invented|unknown|existing|part|offers?|own|theirs"
    r"|original|supported|approved|saved|registered",
    Shape.PASSED: r"past|passed|expire[ds]?|expiry|overdue|late|lapsed|over|ended|started|future|early|ran"
    r"|date|deadline|till|before|after",
    Shape.LATER: r"before|after|earlier|later|past|beyond",
    Shape.EMPTY: r"empty|missing|blank|required|file|attached|provided?|filled",
    Shape.LIMIT: r"max\w*|min|minimum|limit\w*|caps?|capped|tops|most|least|more|over|above|under|below|less"
    r"|fewer|exceed\w*|many|much|within|window|past|outside|notice|older|ago|beyond|times",
}


class Meeting:
    def __init__(
        self, said: Said, fields: Sequence[Field], tool_words: str, embedder: Embedder | None
    ) -> None:
        self.said, self._words = said, said.words
        self._meanings = Meanings(embedder)
        # Thousands of tests share a few hundred fields and values.
        self._spelt, self.among = cache(self._spelt_like), cache(self._among)
        self.named, self.valued = cache(self._named), cache(self._valued)
        self.of_field, self.of_its_values = cache(self._of_field), cache(self._of_its_values)
        self.gives, self.unsaid_share = cache(self._gives), cache(self._unsaid_share)
        self.nearness = cache(self._nearness)

        own = parts_of(tool_words)
        self._own = set(own)
        self._commonplace = set(map(kind_of, [*own, *(word for field in fields for word in field.owner[:1])]))
        self._damping = np.where(self._exactly(own) > 0, _OF_THE_TOOLS_OWN, 1)
        self.known = self._exactly(word for field in fields for word in _words_of(field))
        self._by_meaning = _BY_MEANING * np.where(self.known + self._exactly(own) > 0, _IF_SPELT_ELSEWHERE, 1)
        self.weights = self._rarities(fields)

    def best(self, meetings: Iterable[Strengths]) -> Strengths:
        best = np.zeros(len(self._words))
        for meeting in meetings:
            np.maximum(best, meeting, out=best)
        return best

    def names(self, field: Field, least: float) -> bool:
        return bool(self.named(field).max(initial=0) >= least)

    def cueing(self, shape: Shape) -> Strengths:
        return self.among(_CUES.get(shape, "")) * _INDIRECTLY

    def cues(self, shape: Shape) -> bool:
        return bool(self.cueing(shape).any())

    def stance(self, meeting: Strengths) -> bool | None:
        """Whether the words want what this is the meeting of. None if they do not tell."""
        if meeting.max(initial=0) < STRONG or (word := self._words[int(meeting.argmax())]).times > 1:
            return None
        is_reversed = bool(meeting.max() < 1 and re.match("un|non|dis", word.text))
        return word.is_wanted != is_reversed

    def described(self, description: str) -> float:
        """How far the words meet those of a description, one by one and as a whole."""
        parts = [word.text for word in Said(description).words]
        met = self.best([self._spelt_any(parts), *map(self._meant, parts)]) * self._damping
        return float(met**1.5 @ self.weights) + 2 * self._meanings.cosine(self.said.lowered, description)

    def _among(self, pattern: str) -> Strengths:
        return np.array([float(bool(re.fullmatch(pattern, word.text))) for word in self._words])

    def _gives(self, value: Any) -> bool:
        return bool(self.valued(value).max(initial=0) >= SPELT) or self.said.spells_out(value)

    def _nearness(self, field: Field) -> float:
        return self._meanings.cosine(self.said.lowered, " ".join([*field.owner[-1:], *field.name]))

    def _unsaid_share(self, field: Field) -> float:
        """Of the words in its name. "Paid" is a better match for `paid` than for `insurance_paid`."""
        parts = _telling(field.name)
        return 1 - self._share_said(parts) if parts else 0

    def _share_said(self, parts: Sequence[str]) -> float:
        return sum(bool(self._spelt(part).max(initial=0) >= STRONG) for part in parts) / max(len(parts), 1)

    def _named(self, field: Field) -> Strengths:
        parts = _telling(field.name)
        run_together = self._exactly(map("".join, pairwise(field.name)))
        return self.best([self._spelt_any(parts), run_together, self._meant(" ".join(parts))]) * self._damping

    def _valued(self, value: Any) -> Strengths:
        """A value of several words is met as far as all of them are."""
        words = [part for part in parts_of(str(value)[:80]) if part.isalpha()]
        telling = _telling(words) or words
        if self._only_names_the_tools_object(words):
            return self.best([])
        parts = [part for part in telling if kind_of(part) not in self._commonplace] or telling
        meetings = [self._spelt_any(parts) * self._share_said(parts), self._meant(" ".join(parts))]
        if len(parts) > 1:
            meetings.append(self._spelt("".join(parts)))
        met = self.best(meetings)
        return np.where(met < 1, met * self._damping, met)

    def _only_names_the_tools_object(self, value_words: Sequence[str]) -> bool:
        """Whoever speaks of `extend_hire` says "hire", without meaning the status `on_hire`."""
        telling = _telling(value_words)
        is_the_tools = 0 < len(telling) < len(value_words) and set(telling) <= self._own
        return is_the_tools and not self.said.has("[ _-]".join(value_words))

    def _of_field(self, field: Field) -> Strengths:
        owner = [self._spelt_any(_telling(field.owner)), self._meant(" ".join(field.owner[-1:]))]
        around = self.best([*owner, self._exactly(parts_of(field.about))])
        return self.best([self.named(field), around * _INDIRECTLY * self._damping])

    def _of_its_values(self, field: Field) -> Strengths:
        values = field.values if field.holds is Holds.WORD else ()
        return self.best(map(self.valued, values)) * _OF_ANOTHER_VALUE * self._damping

    def _rarities(self, fields: Sequence[Field]) -> Strengths:
        """A word that many fields have says little about any."""
        names = {(field.path, " ".join([*field.name, *field.owner[-1:]])) for field in fields}
        counts = Counter(stem for _, name in names for stem in set(stems(name)))
        return np.array([1 / (1 + 0.15 * math.log(max(counts[word.stem], 1))) for word in self._words])

    def _spelt_any(self, parts: Iterable[str]) -> Strengths:
        return self.best(map(self._spelt, parts))

    def _exactly(self, parts: Iterable[str]) -> Strengths:
        known = set(stems(" ".join(set(parts))))
        return np.array([float(word.stem in known) for word in self._words])

    def _spelt_like(self, part: str) -> Strengths:
        return np.array([spelt_alike(word.text, part) for word in self._words], dtype=float)

    def _meant(self, phrase: str) -> Strengths:
        """The nearest word counts most, or a long reason would be near everything."""
        met = np.array([self._meanings.alike(word.text, phrase) for word in self._words]) * self._by_meaning
        nearest_first: Strengths = np.where(met == met.max(initial=0), met, met / 2)
        return nearest_first


def _telling(parts: Sequence[str]) -> list[str]:
    return [part for part in parts if part not in _IDLE]


def _words_of(field: Field) -> list[str]:
    values = field.values if field.holds is Holds.WORD else ()
    return [*field.owner, *field.name, *(part for value in values for part in parts_of(str(value)))]
