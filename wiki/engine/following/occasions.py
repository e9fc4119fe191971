"""An occasion begins when a message fires a rule, and lasts until its check is met or the talk has moved on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from naturali.turns.facts import TurnFacts
from wiki.checks.calls import Calls
from wiki.engine.encoder import Matrix
from wiki.engine.following.agent_words import Asking, read_asking
from wiki.engine.following.user_words import Saying, read_saying, spelt_out_answer
from wiki.engine.match import Hit, Match, match_turn
from wiki.engine.prompt import Prompt, write_prompt
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import RuleSpec

LONGEST = 12  # turns for which an occasion outlasts the last message that raised it
_RELATED = 0.3  # a cosine with the message that began the occasion, or the rule's own score
_STILL_ITS_TOPIC = 0.44  # the rule's own score, when the message has fired another rule


@dataclass(frozen=True, slots=True)
class Occasion:
    rule: RuleSpec
    since: int  # the number of the turn that began it
    raised: int  # and of the last whose message fired the rule
    topic: Matrix | None = field(default=None, compare=False)  # the vector of the message that began it
    is_met: bool = (
        False  # or declined. It is no longer in force, and only keeps a yes from firing the rule anew
    )
    hit: Hit | None = None  # what began it, until a firing is saved for it
    firing_id: str = ""


@dataclass(frozen=True, slots=True)
class SoFar:
    """The conversation before a turn."""

    turns: int = 0
    reply: str = ""  # the agent's last words
    occasions: Sequence[Occasion] = ()


@dataclass(frozen=True, slots=True)
class Heard:
    """A turn's message as vectors. Each is None without an embedder."""

    parts: Matrix | None = None  # from `Encoder.encode_message`
    answer: Matrix | None = None  # the same for `answer_in`, if the message is a short reply
    is_new: bool = True  # False if the user has said nothing since the turn before


@dataclass(frozen=True, slots=True)
class Followed:
    match: Match  # its hits are new firings
    number: int = 1  # of this turn
    kept: Sequence[Occasion] = ()  # from earlier turns
    begun: Sequence[Occasion] = ()

    @property
    def in_force(self) -> list[Occasion]:
        """Those from earlier turns."""
        return [occasion for occasion in self.kept if not occasion.is_met]

    @property
    def occasions(self) -> list[Occasion]:
        return [*self.kept, *self.begun]

    def only(self, rule_id: str) -> "Followed":
        hits = [hit for hit in self.match.hits if hit.rule.id == rule_id]
        kept, begun = ([each for each in some if each.rule.id == rule_id] for some in (self.kept, self.begun))
        return Followed(Match(hits), self.number, kept, begun)

    def prompt(self, rules: RuleSet, facts: TurnFacts) -> Prompt:
        return write_prompt(rules, facts, self.match, carried=[each.rule for each in self.in_force])


def answer_in(message: str, so_far: SoFar) -> str:
    return spelt_out_answer(read_asking(so_far.reply), message) if so_far.reply else ""


def follow_turn(
    rules: RuleSet,
    facts: TurnFacts,
    heard: Heard,
    so_far: SoFar,
    match_all: Callable[[], Match] | None = None,
) -> Followed:
    """`match_all` is for `rules` that are only some of the project's: any other can show that the topic is new."""
    match, number = match_turn(rules, facts, heard.parts), so_far.turns + 1
    answered = _hits_on_the_answer(rules, facts, heard, so_far, match)
    if not (answered or so_far.occasions or match.hits):
        return Followed(match, number)
    turn = _Turn(
        facts, heard, read_asking(so_far.reply), bool(so_far.reply), match, match_all, answered, number
    )
    kept = [going_on for each in so_far.occasions if (going_on := turn.go_on_with(each))]
    kept_ids = {each.rule.id for each in kept}
    hits = [hit for hit in (*match.hits, *answered) if hit.rule.id not in kept_ids]
    begun = [
        Occasion(hit.rule, number, number, turn.topic, hit=hit)
        for hit in hits
        if hit.rule.trigger.reads_message
    ]
    return Followed(replace(match, hits=hits), number, kept, begun)


def _hits_on_the_answer(
    rules: RuleSet, facts: TurnFacts, heard: Heard, so_far: SoFar, own: Match
) -> list[Hit]:
    """The rules that a short reply fires only together with the question that it answers."""
    if not (heard.is_new and (answer := answer_in(facts.message, so_far))):
        return []
    fired = {hit.rule.id for hit in own.hits}
    hits = match_turn(rules, replace(facts, message=answer, new_input=""), heard.answer).hits
    return [
        replace(hit, matched=f"The message was read with the agent's question. {hit.matched}")
        for hit in hits
        if hit.rule.trigger.reads_message and hit.rule.id not in fired
    ]


@dataclass(frozen=True, slots=True)
class _Turn:
    facts: TurnFacts
    heard: Heard
    asking: Asking
    knows_reply: bool
    match: Match
    match_all: Callable[[], Match] | None
    answered: Sequence[Hit]
    number: int

    @property
    def topic(self) -> Matrix | None:
        for rows in (self.heard.answer, self.heard.parts):
            if rows is not None and len(rows):
                return rows[:1]
        return None

    @property
    def _saying(self) -> Saying:
        return read_saying(self.facts.new_input or self.facts.message)

    def go_on_with(self, occasion: Occasion) -> Occasion | None:
        """None if it is over. A rule that the customer raises again, unasked, begins another."""
        if not self.heard.is_new:
            return occasion
        if isinstance(occasion.rule.check, Calls) and self.asking.asks_leave and self._saying.declines:
            return replace(occasion, is_met=True)
        if _fires(self.match.hits, occasion):
            is_an_answer = self.asking.awaits_answer and not occasion.is_met
            return replace(occasion, raised=self.number) if is_an_answer else None
        if _fires(self.answered, occasion):
            return replace(occasion, raised=self.number)
        if self.number - occasion.raised > LONGEST or self._has_moved_on_from(occasion):
            return None
        return occasion

    def _has_moved_on_from(self, occasion: Occasion) -> bool:
        """In doubt it has not: a rule too many in the prompt does less harm than one too few."""
        saying = self._saying
        if saying.drops_the_matter:
            return True
        takes_up_the_question = saying.adds or not saying.own_words.isdisjoint(self.asking.words)
        if saying.refers_back or (self.asking.awaits_answer and takes_up_the_question):
            return False
        may_be_an_answer = self.asking.awaits_answer or not self.knows_reply
        is_a_request = saying.asks or (saying.wishes and not may_be_an_answer)
        may_be_a_topic = saying.wishes or (saying.tells and not may_be_an_answer)
        seems_new = is_a_request or (may_be_a_topic and self._is_unrelated(occasion))
        if seems_new and self._fires_another():
            return self._score_of(occasion) < _STILL_ITS_TOPIC
        return is_a_request and len(saying.own_words) >= 2 and self._is_unrelated(occasion)

    def _fires_another(self) -> bool:
        match = self.match_all() if self.match_all else self.match
        return any(hit.rule.trigger.reads_message for hit in match.hits)

    def _is_unrelated(self, occasion: Occasion) -> bool:
        parts = self.heard.parts
        if parts is None or not len(parts) or occasion.topic is None:
            return False
        return max(float((parts @ occasion.topic[0]).max()), self._score_of(occasion)) < _RELATED

    def _score_of(self, occasion: Occasion) -> float:
        found = self.match.contest.score_of(occasion.rule.id) if self.match.contest else None
        return found.score if found else 0


def _fires(hits: Sequence[Hit], occasion: Occasion) -> bool:
    return any(hit.rule.id == occasion.rule.id for hit in hits)
