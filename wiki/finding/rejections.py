"""The readings of a reason, given the call that it was said of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from naturali.masking.kinds import STAND_IN
from wiki.engine.conditions.terms import ARGS, Literal
from wiki.finding.choosing import Candidate, counted, distinct, offered, questions_on
from wiki.finding.correction import Correction
from wiki.finding.customers import names_of_customer
from wiki.finding.intent import Intent
from wiki.finding.logs import Example, Logs
from wiki.finding.past import PER_WRONG_ANSWER
from wiki.finding.ranking import Scored
from wiki.finding.readings import END_USER, EVERYONE, Reading, as_reading, on_every_call, on_its_own_id
from wiki.finding.search import Search
from wiki.finding.steps import demanded_steps, stated_rules
from wiki.finding.table import Verdicts
from wiki.finding.trust import Standing, Trust

# Scores, in words of the reason that are plainly met.
_WORTH_OFFERING = -0.6
_A_VAGUE_BAN = 0.1
_AN_INSTRUCTION = 0.45  # what scores less goes after simply telling the agent
_ALWAYS_ASKING = 0.9
_A_PERSONAL_BAN = 1.2
_A_KNOWN_FORM, _PER_WORD_OF_IT, _ITS_MOST_WORDS = 1.5, 0.5, 6
_BEYOND_DOUBT = 100.0
_CLEAR_LEAD = 0.35  # that the first needs over the next before one key makes it refuse calls
_MOST_CONSIDERED = 60
_EDITED_CALL = -1  # as the id of an example


@dataclass(frozen=True, slots=True)
class Found:
    readings: list[Reading]  # one to three, best first
    questions: list[Example]


def read_correction(
    correction: Correction,
    logs: Logs,
    *,
    answers: Mapping[int, bool] | None = None,
    extra: Sequence[Mapping[str, Any]] = (),
) -> Found:
    """`answers` say whether past calls should be stopped. `extra` are rules from elsewhere, to rank with ours."""
    finder = _Finder(correction, logs, answers or {})
    usable = [each for each in finder.candidates(extra) if not _reads_a_stand_in(each, correction)]
    chosen = offered(distinct(usable, finder.search), finder.search)
    chosen[0] = _held_if_unsure(chosen)
    rivals = [each for each in chosen if each.reading.is_selective]
    return Found(counted(chosen, finder.search), questions_on(rivals, finder.search, answers or ()))


def _reads_a_stand_in(candidate: Candidate, correction: Correction) -> bool:
    """Checks read real values, so what holds only of a stand-in's text would never hold."""
    masked = {ARGS / name for name, value in correction.arguments.items() if STAND_IN.search(str(value))}
    with_literals = [each for each in candidate.comparisons if isinstance(each.right, Literal)]
    has_masked_side = any(masked.intersection(each.paths) for each in with_literals)
    return has_masked_side or bool(STAND_IN.search(str(candidate.reading.fields)))


def _held_if_unsure(candidates: Sequence[Candidate]) -> Candidate:
    """The first, which one key saves. It holds calls in place of refusing them if the next is nearly as good."""
    first, *others = candidates
    is_contested = any(other.comparisons and first.score - other.score < _CLEAR_LEAD for other in others)
    if first.comparisons and is_contested:
        return replace(first, reading=first.reading.holding())
    return first


def _below(score: float, ceiling: float) -> float:
    """Scores keep their order."""
    return min(score, ceiling - 0.2 / (1 + max(score, 0)))


def _above(score: float, floor: float) -> float:
    return max(score, floor + 0.2 / (1 + max(floor - score, 0)))


class _Finder:
    def __init__(self, correction: Correction, logs: Logs, answers: Mapping[int, bool]) -> None:
        self.said, self.tool, self.case = correction.said, correction.tool_name, correction.example
        self.toolbox = correction.toolbox(logs.tools)
        self.intent = Intent(self.said)
        self._customer = names_of_customer(self.case)
        edited = []
        if correction.edited_arguments is not None:  # what the reviewer let run must pass
            call = replace(self.case.call, args=correction.edited_arguments)
            edited, answers = [Example(call, self.case.facts, _EDITED_CALL)], {**answers, _EDITED_CALL: False}
        self.search = Search(self.said, logs, [self.tool], case=self.case, answers=answers, also=edited)
        self.past = self.search.past
        self._stated = list(stated_rules(self.said, self.toolbox, self.tool))
        self._steps = list(demanded_steps(self.said, self.toolbox, self.tool))

    def candidates(self, extra: Sequence[Mapping[str, Any]]) -> Iterator[Candidate]:
        conditions = [each for each in self.search.conditions() if not self._names_the_customer(each)]
        conditions = conditions[:_MOST_CONSIDERED]
        found = [
            *self._on_conditions(conditions),
            *self._in_known_forms(conditions),
            *self._from_elsewhere(extra),
        ]
        for candidate in found:
            reading = self._narrowed(candidate.reading, self.intent.reach)
            if reading and candidate.score > _WORTH_OFFERING:
                comparisons = candidate.comparisons if reading.trigger == candidate.reading.trigger else ()
                yield replace(candidate, reading=reading, comparisons=comparisons)
        yield from self._on_every_call()
        yield Candidate(self._instruction(), _AN_INSTRUCTION, Verdicts(0))

    def _names_the_customer(self, scored: Scored) -> bool:
        """A rule for one customer has that reach. A test of their name would catch their namesakes."""
        words = {word for fault in scored.faults for value in fault.values for word in str(value).split()}
        return not words.isdisjoint(self._customer)

    def _instruction(self) -> Reading:
        """Words about one customer are not told to the agent in everybody's conversations."""
        instruction = on_every_call(self.tool, "instruct")
        reach = END_USER if self._is_about_the_customer else self.intent.reach
        return self._narrowed(instruction, reach) or instruction

    @cached_property
    def _is_about_the_customer(self) -> bool:
        return self.intent.bans_a_person or self.intent.names(self._customer)

    def _on_conditions(self, conditions: Sequence[Scored]) -> Iterator[Candidate]:
        trust = Trust(self.search, self.intent, self.toolbox.get(self.tool))
        for scored in conditions:
            candidate = Candidate.of(scored, [self.tool], trust.mode_of(scored))
            match trust.standing_of(scored, is_beside_the_point=self._is_about_something_else):
                case Standing.PLAIN:
                    yield replace(candidate, score=_above(candidate.score, _AN_INSTRUCTION))
                case Standing.BY_SCORE:
                    yield candidate
                case Standing.A_GUESS:
                    yield replace(candidate, score=_below(candidate.score, _AN_INSTRUCTION))

    @cached_property
    def _is_about_something_else(self) -> bool:
        """It plainly asks for a look-up or a budget, whether or not this call would have failed that."""
        checks = [*self._steps, *(reading.check for reading in self._stated)]
        return any(check and check["type"] in ("called_before", "budget") for check in checks)

    def _narrowed(self, reading: Reading, reach: str) -> Reading | None:
        """A turn that names no customer cannot give a rule that reach."""
        if reach == EVERYONE or getattr(self.case.facts, reach):
            return replace(reading, reach=reach)
        return on_its_own_id(reading, self.case.call)

    def _in_known_forms(self, conditions: Sequence[Scored]) -> Iterator[Candidate]:
        """Orderings, counts and consent. The agent can mend a missed step, so stopping many costs less."""
        trigger = self._trigger_of_steps(conditions)
        every_call = on_every_call(self.tool, "block").trigger
        steps = [
            Reading(every_call if "limit" in check else trigger, check, "block") for check in self._steps
        ]
        length = min(len(self.said.words) + 2 * len(self.said.figures), _ITS_MOST_WORDS)
        for reading in [*self._stated, *steps]:
            if verdicts := self.search.judged(reading):
                by_calls = max(
                    self.past.score(verdicts), -1 - PER_WRONG_ANSWER * self.past.wrong_answers(verdicts)
                )
                yield Candidate(reading, _A_KNOWN_FORM + _PER_WORD_OF_IT * length + by_calls, verdicts)

    def _trigger_of_steps(self, conditions: Sequence[Scored]) -> dict[str, Any]:
        """With the limit that the reason gives, as in "over $50, look it up first"."""
        for scored in conditions:
            fault, *others = scored.faults
            if not others and fault.figure and fault.figure.operator:
                return as_reading([fault], [self.tool], "approve").trigger
        return on_every_call(self.tool, "approve").trigger

    def _from_elsewhere(self, extra: Sequence[Mapping[str, Any]]) -> Iterator[Candidate]:
        """They hold and never refuse, as the words have not been tried on each of their parts."""
        for fields in extra:
            trigger = fields.get("trigger") or on_every_call(self.tool, "approve").trigger
            reading = Reading(trigger, fields.get("check"), "block").holding()
            if verdicts := self.search.judged(reading):
                yield Candidate(reading, self.search.score_of(reading, verdicts), verdicts)

    def _on_every_call(self) -> Iterator[Candidate]:
        """First only where the words plainly say so. Else the reviewer may choose it, and how far it reaches."""
        intent, everything = self.intent, Verdicts(self.search.table.all)
        refusal, hold = on_every_call(self.tool, "block"), on_every_call(self.tool, "approve")
        scored = [(self._narrowed(hold, intent.reach), _WORTH_OFFERING)]
        if intent.reach != EVERYONE and (intent.bans or intent.asks_for_a_person):
            score = _AN_INSTRUCTION + 0.1 if self.said.figures else _BEYOND_DOUBT
            reading = hold if intent.asks_for_a_person else refusal
            scored.append((self._narrowed(reading, intent.reach), score))
        elif intent.bans and self._is_about_the_customer:
            scored.append((self._narrowed(refusal, END_USER), _A_PERSONAL_BAN))
        elif intent.asks_for_a_person and not self.said.figures:
            scored.append((hold, _ALWAYS_ASKING))
        elif intent.bans_every_call_of(self.toolbox.get(self.tool)):
            scored.append((refusal, _BEYOND_DOUBT))
        elif intent.bans:
            scored.append((refusal, _A_VAGUE_BAN))
            if self.case.facts.end_user:
                scored.append((replace(refusal, reach=END_USER), 2 * _A_VAGUE_BAN))
        for narrowed, score in scored:
            is_contradicted = self.past.wrong_answers(everything) and score < _BEYOND_DOUBT
            if narrowed and not is_contradicted:
                yield Candidate(narrowed, score, everything)
