"""Which semantic rules a message is about.

A rule fires on a part of the message when it scores above a threshold there and no rival scores clearly
higher. The threshold keeps a lone rule quiet; the rivalry tells close topics apart.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from wiki.engine.encoder import Matrix, rephrase_trigger
from wiki.engine.keywords import read_words
from wiki.engine.learning import THRESHOLD, Scorer
from wiki.engine.spec import RuleSpec
from wiki.engine.text import both_ends, fingerprint
from wiki.engine.wording import quote
from wiki.kinds.trigger import MeaningTrigger

RIVAL_MARGIN = 0.01  # closer than this is a tie, and both fire
NEW_TOPIC_MARGIN = 0.2  # how far a clause must lean away from the whole message's topic to add a rule
NEAR_THRESHOLD = 0.15  # a near miss below this is reported but not worth the agent's attention
MAX_NEAR_MISSES = 5

_BROAD_PLACES = 2  # of the near misses, kept for rules whose every word is in the message or a fired trigger
_FILLERS = frozenset(read_words("a an the my me i of for to about on in any some something or and"))


@dataclass(frozen=True, slots=True)
class Score:
    """How one rule stands with one message."""

    rule: RuleSpec
    score: float
    part: int  # the row of the message's vectors that it is closest to
    fired: bool = False
    is_example: bool = False  # the message is one of the rule's examples
    countered: bool = False  # it would have fired, but for its counter-examples
    rival: RuleSpec | None = None  # it would have fired, but for this one

    @property
    def worth_telling(self) -> bool:
        return self.score >= NEAR_THRESHOLD and self.rule.mode != "observe"

    @property
    def reason(self) -> str:
        if self.is_example:
            return "The message is one of the rule's examples."
        if self.fired:
            subject = "Part of the message" if self.part else "The message"
            return f"{subject} is close in meaning to {quote(_trigger(self.rule).text)}."
        if self.countered:
            return "The message is close to one of the rule's counter-examples."
        if self.rival:
            return f"Another rule fits the message better: {quote(_trigger(self.rival).text)}."
        return f"The message is not close enough: it scores {self.score:.2f}, and a rule needs {THRESHOLD}."


class SemanticIndex:
    """The semantic rules of one scope, and their vectors from `Encoder.encode_trigger`."""

    def __init__(self, rules: Sequence[RuleSpec], vectors: Mapping[str, Matrix]) -> None:
        self.rules = list(rules)
        self.scorer = Scorer(
            [vectors[rule.id] for rule in rules], [len(_trigger(rule).examples) for rule in rules]
        )
        self.topics = np.array([hash(topic_of(rule)) for rule in rules])
        self.observing = np.array([rule.mode == "observe" for rule in rules])
        self.notes = np.array([rule.customer_note for rule in rules])
        self.examples: dict[str, list[int]] = defaultdict(list)
        for at, rule in enumerate(rules):
            for example in _trigger(rule).examples:
                self.examples[fingerprint(example)].append(at)

    def score(self, message: str, parts: Matrix) -> tuple[Matrix, NDArray[np.bool_], NDArray[np.bool_]]:
        """Scores by part and rule. Then, by rule, whether a counter-example vetoes it, or it lists this message."""
        listed = np.zeros(len(self.rules), bool)
        if self.examples:
            listed[self.examples.get(fingerprint(both_ends(message)), [])] = True
        return self.scorer.score(parts), self.scorer.vetoes(parts[0]), listed

    def could_fire(self, message: str, parts: Matrix) -> bool:
        """Whether any rule here would fire with no rival. It spares a backtest most contests."""
        scores, _, listed = self.score(message, parts)
        return bool(scores.max() >= THRESHOLD or listed.any())


class Contest:
    """All semantic rules in scope against one message. There must be a rule and a part."""

    def __init__(self, indexes: Sequence[SemanticIndex], message: str, parts: Matrix) -> None:
        self._message, self._parts, self._indexes = message, parts, indexes
        self._rules: list[RuleSpec] = []
        for index in indexes:
            self._rules += index.rules
        # Each has a column for every rule. The first has a row for every part, the whole message first.
        scores, vetoed, listed = zip(*(index.score(message, parts) for index in indexes), strict=True)
        self._scores: Matrix = np.concatenate(scores, axis=1)
        self._vetoed: NDArray[np.bool_] = np.concatenate(vetoed)
        self._listed: NDArray[np.bool_] = np.concatenate(listed)
        self._observing = np.concatenate([index.observing for index in indexes])
        notes = np.concatenate([index.notes for index in indexes])
        topics = np.concatenate([index.topics for index in indexes])
        self._unvetoed = np.where(self._vetoed, -1, self._scores)
        # Neither a rule on trial nor a customer's note may take a firing from a rule that the agent is given.
        self._rivals = np.where(notes | self._observing, -1, self._unvetoed)
        self._trial_rivals = self._rivals
        wins = self._winners(self._rivals)
        if self._observing.any():
            self._trial_rivals = np.where(notes, -1, self._unvetoed)
            wins = np.where(self._observing, self._winners(self._trial_rivals), wins)
        # Identical triggers fire together, however their examples differ.
        winning_topics = topics[wins & ~notes & ~self._observing]
        twins = (winning_topics[:, None] == topics).any(axis=0)
        self._fired = wins | ((twins | self._listed) & ~self._vetoed)

    def _winners(self, rivals: Matrix) -> NDArray[np.bool_]:
        """The rules that clear the bar on some part."""
        bar = np.maximum(rivals.max(axis=1) - RIVAL_MARGIN, THRESHOLD)
        leader = rivals[0].argmax()
        if rivals[0, leader] >= THRESHOLD:
            bar[1:] = np.maximum(bar[1:], rivals[1:, leader] + NEW_TOPIC_MARGIN)
        return np.asarray((self._unvetoed >= bar[:, None]).any(axis=0))

    def fired(self) -> list[Score]:
        return [self._score_at(at) for at in np.flatnonzero(self._fired).tolist()]

    def near_misses(self) -> list[Score]:
        """The closest rules that did not fire, best first."""
        best = np.where(self._fired, -np.inf, self._scores.max(axis=0))
        order = best - 2 * self._observing  # the agent never sees these, so they take no other rule's place
        size = min(len(best), 8 * MAX_NEAR_MISSES)
        shortlist = np.argpartition(-order, size - 1)[:size].tolist()
        closest = sorted((at for at in shortlist if not self._fired[at]), key=lambda at: (-order[at], at))
        fired = [_content_words(_trigger(self._rules[at]).text) for at in np.flatnonzero(self._fired)]
        narrower = [frozenset(read_words(both_ends(self._message))), *fired]
        broad = [at for at in closest if order[at] >= NEAR_THRESHOLD and self._includes_any(at, narrower)]
        chosen = list(dict.fromkeys(broad[:_BROAD_PLACES] + closest))[:MAX_NEAR_MISSES]
        return sorted(map(self._score_at, chosen), key=lambda miss: -miss.score)

    def score_of(self, rule_id: str) -> Score | None:
        return next((self._score_at(at) for at, rule in enumerate(self._rules) if rule.id == rule_id), None)

    def _includes_any(self, at: int, topics: list[frozenset[str]]) -> bool:
        words = _content_words(_trigger(self._rules[at]).text)
        return bool(words) and any(words < topic for topic in topics)

    def _is_countered(self, at: int, part: int) -> bool:
        if self._vetoed[at]:
            return True
        for index in self._indexes:
            if at < len(index.rules):
                return index.scorer.would_fire_untaught(at, self._parts[part])
            at -= len(index.rules)
        return False

    def _score_at(self, at: int) -> Score:
        rule, fired = self._rules[at], bool(self._fired[at])
        scores = self._unvetoed if fired else self._scores
        part = int(scores[:, at].argmax())
        score = round(float(self._scores[part, at]), 3)
        if fired:
            return Score(rule, score, part, fired=True, is_example=bool(self._listed[at]))
        if self._vetoed[at] or self._scores[part, at] < THRESHOLD:
            return Score(rule, score, part, countered=self._is_countered(at, part))
        rivals = self._trial_rivals if self._observing[at] else self._rivals
        beaten_there = rivals[part].max() - RIVAL_MARGIN > self._scores[part, at]
        lost_on = part if beaten_there else 0  # otherwise the whole message's topic kept it out
        return Score(rule, score, part, rival=self._rules[rivals[lost_on].argmax()])


def topic_of(rule: RuleSpec) -> str:
    """Equal for triggers that say the same in the same words: "if a customer asks about X" and "X"."""
    return fingerprint(rephrase_trigger(_trigger(rule).text)[0])


@lru_cache(maxsize=20_000)
def _content_words(text: str) -> frozenset[str]:
    return frozenset(read_words(rephrase_trigger(text)[0])) - _FILLERS


def _trigger(rule: RuleSpec) -> MeaningTrigger:
    assert isinstance(rule.trigger, MeaningTrigger)
    return rule.trigger
