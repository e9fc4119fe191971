"""Which rules a turn's message and events fire."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from naturali.turns.facts import TurnFacts
from wiki.engine.encoder import Matrix
from wiki.engine.ruleset import RuleSet, Shelf
from wiki.engine.semantic import Contest, Score
from wiki.engine.spec import RuleSpec
from wiki.engine.wording import EVENTS, quote


@dataclass(frozen=True, slots=True)
class Hit:
    """A rule that fired. `matched` never quotes the user, so it can outlive erasing them."""

    rule: RuleSpec
    matched: str
    score: float | None = None
    part: int = 0


@dataclass(frozen=True, slots=True)
class Match:
    hits: list[Hit]
    contest: Contest | None = None
    unjudged: list[RuleSpec] = field(default_factory=list)  # semantic rules that there were no vectors for

    def near_misses(self) -> list[Score]:
        return self.contest.near_misses() if self.contest else []


def needs_vectors(rules: RuleSet, facts: TurnFacts) -> bool:
    return any(shelf.semantic for shelf in rules.shelves_for(facts))


def match_turn(rules: RuleSet, facts: TurnFacts, parts: Matrix | None) -> Match:
    """`parts` is `Encoder.encode_message` of the message, or None without an embedder."""
    shelves = rules.shelves_for(facts)
    hits = [Hit(rule, "It applies to every turn.") for shelf in shelves for rule in shelf.always]
    hits += match_events(shelves, facts.events)
    if not facts.message.strip():
        return Match(hits)
    for shelf in shelves:
        found = shelf.keywords.find(facts.message)
        hits += [Hit(rules.rules[id], f"The message mentions {quote(found[id])}.") for id in found]
    indexes = [shelf.semantic for shelf in shelves if shelf.semantic]
    unjudged = [rule for shelf in shelves for rule in shelf.unembedded]
    if parts is None or not len(parts) or not indexes:
        return Match(hits, unjudged=unjudged + [rule for index in indexes for rule in index.rules])
    contest = Contest(indexes, facts.message, parts)
    return Match(hits + [_semantic_hit(score) for score in contest.fired()], contest, unjudged)


def match_events(shelves: Sequence[Shelf], events: Iterable[str]) -> list[Hit]:
    return [
        Hit(rule, f"The event {name} occurred" + (f": {EVENTS[name]}." if name in EVENTS else "."))
        for name in dict.fromkeys(events)
        for shelf in shelves
        for rule in shelf.events.get(name, ())
    ]


def _semantic_hit(found: Score) -> Hit:
    topic = quote(getattr(found.rule.trigger, "text", ""))
    if found.is_example:
        return Hit(found.rule, f"The message is one of the examples of {topic}.", found.score)
    subject = "Part of the message" if found.part else "The message"
    return Hit(found.rule, f"{subject} is close in meaning to {topic}.", found.score, found.part)
