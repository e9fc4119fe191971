"""Which rules a turn's message and events fire."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from naturali.turns.facts import TurnFacts
from wiki.engine.encoder import Matrix
from wiki.engine.events import EVENTS
from wiki.engine.ruleset import RuleSet, Shelf
from wiki.engine.semantic import Contest, Score
from wiki.engine.spec import RuleSpec
from wiki.engine.wording import quote


@dataclass(frozen=True, slots=True)
class Hit:
    """A rule that fired. `matched` never quotes the user, so it can outlive erasing them."""

    rule: RuleSpec
    matched: str
    score: float | None = None


@dataclass(frozen=True, slots=True)
class Match:
    hits: list[Hit]
    contest: Contest | None = None
    unjudged: list[RuleSpec] = field(default_factory=list)  # semantic rules that there were no vectors for
    problem: str = ""  # why, in words

    def near_misses(self) -> list[Score]:
        return self.contest.near_misses() if self.contest else []


def match_turn(rules: RuleSet, facts: TurnFacts, parts: Matrix | None) -> Match:
    """`parts` is `Encoder.encode_message` of the message, or None without an embedder."""
    shelves = rules.shelves_for(facts)
    hits = [Hit(rule, "It applies to every turn.") for shelf in shelves for rule in shelf.always]
    hits += match_events(shelves, facts.events)
    for shelf in shelves:
        found = shelf.keywords.find(facts.new_input or facts.message)
        hits += [Hit(rules.rules[id], f"The message mentions {quote(found[id])}.") for id in found]
    if not facts.message.strip():
        return Match(hits)
    indexes = [shelf.semantic for shelf in shelves if shelf.semantic]
    unjudged = [rule for shelf in shelves for rule in shelf.unembedded]
    if parts is None or not len(parts) or not indexes:
        unjudged += [rule for index in indexes for rule in index.rules]
        return Match(hits, None, unjudged, _explain(unjudged, parts))
    contest = Contest(indexes, facts.message, parts)
    hits += [Hit(found.rule, found.reason, found.score) for found in contest.fired()]
    return Match(hits, contest, unjudged, _explain(unjudged, parts))


def match_events(shelves: Sequence[Shelf], events: Iterable[str]) -> list[Hit]:
    return [
        Hit(rule, f"The event {name} occurred" + (f": {EVENTS[name]}." if name in EVENTS else "."))
        for name in dict.fromkeys(events)
        for shelf in shelves
        for rule in shelf.events.get(name, ())
    ]


def _explain(unjudged: Sequence[RuleSpec], parts: Matrix | None) -> str:
    if not unjudged:
        return ""
    unread = "this message" if parts is None or not len(parts) else "every trigger"
    cause = "is unavailable" if parts is None else f"cannot read {unread}"
    return f"The embedding model {cause}. Rules that it could not judge go to the agent with their condition."
