"""How far a condition that was found may be trusted: whether it goes before an instruction, and may refuse calls.

Refusing more than was meant does harm, asking a person about more does a little, and an instruction does none.
"""

from enum import Enum, auto

import numpy as np

from wiki.finding.backing import OF_A_STATE
from wiki.finding.faults import Shape
from wiki.finding.intent import Intent
from wiki.finding.meeting import FAINT, SPELT
from wiki.finding.ranking import Scored
from wiki.finding.search import Search
from wiki.parsing.tools import Tool

_PLAIN = 1.0  # a score by the words alone
# The scores from which a condition may go first though no word points at it.
_A_BROKEN_HABIT, _AN_ODDITY = 0.9, 1.05
_LEAST_TO_REFUSE = 0.3  # by the words alone
# Shares of the past calls. What is the matter with one call is seldom true of every fifth.
_UNUSUAL, _MOST_REFUSED, _MOST_OFFERED = 0.22, 0.3, 0.6
_LEAST_EXPLAINED = 0.7  # of the words, if they state no rule and no past call bears it out


class Standing(Enum):
    PLAIN = auto()  # it goes before an instruction, however many past calls it stops
    BY_SCORE = auto()
    A_GUESS = auto()  # it goes after
    NONE = auto()


class Trust:
    def __init__(self, search: Search, intent: Intent, tool: Tool) -> None:
        self._meeting = search.meeting
        self._said, self._past, self._intent, self._tool = search.said, search.past, intent, tool

    def standing_of(self, scored: Scored, *, is_beside_the_point: bool) -> Standing:
        past = self._past
        if past.bears_out(scored.verdicts):
            return Standing.BY_SCORE
        is_pointed_at = all(part.is_pointed_at for part in scored.parts) and not is_beside_the_point
        if is_pointed_at and self._intent.states_a_rule and self._is_spelt_out(scored):
            is_plain = scored.by_words >= _PLAIN / 2 and not past.wrong_answers(scored.verdicts)
            return Standing.PLAIN if is_plain else Standing.BY_SCORE
        if self._stops_over(_MOST_OFFERED if is_pointed_at else _UNUSUAL, scored):
            return Standing.NONE
        if is_pointed_at:
            return Standing.BY_SCORE if self._is_the_matter(scored) else Standing.A_GUESS
        if not past.has_several:
            return Standing.NONE
        breaks_a_habit = all(fault.shape in (Shape.AMONG, Shape.SAME) for fault in scored.faults)
        is_an_oddity = scored.score >= (_A_BROKEN_HABIT if breaks_a_habit else _AN_ODDITY)
        return Standing.BY_SCORE if is_an_oddity and not is_beside_the_point else Standing.A_GUESS

    def mode_of(self, scored: Scored) -> str:
        if self._intent.asks_for_a_person or self._stops_over(_MOST_REFUSED, scored):
            return "approve"
        if all(fault.shape is Shape.LIMIT and fault.fields[0].is_argument for fault in scored.faults):
            unmet = [word for word in self._unmet(scored) if word not in self._intent.remedy]
            is_sure = self._intent.bans and not self._intent.narrows(unmet, self._tool)
        else:
            is_sure = self._is_surely_meant(scored) and not self._past.approved_stopped(scored.verdicts)
        return "block" if is_sure else "approve"

    def _is_the_matter(self, scored: Scored) -> bool:
        """A word in passing, as in "ask Dave at York", is no objection to York."""
        if self._past.is_long:
            return self._share_explained(scored) > 1 / 2 or not self._stops_over(_UNUSUAL, scored)
        figures = [fault.figure for fault in scored.faults if fault.figure]
        are_limits = all(figure.operator for figure in figures) or self._meeting.cues(Shape.LIMIT)
        explained = self._share_explained(scored)
        is_unusual = self._past.has_several and self._past.share_stopped(scored.verdicts) <= _UNUSUAL
        is_enough_said = explained >= _LEAST_EXPLAINED or (is_unusual and explained > 1 / 2)
        is_said = self._is_spelt_out(scored) and is_enough_said
        return are_limits and (is_said or self._is_about_a_state(scored))

    def _is_surely_meant(self, scored: Scored) -> bool:
        is_all_that_is_said = self._share_explained(scored) >= 1 / 2 or self._is_about_a_state(scored)
        return (
            self._is_spelt_out(scored)
            and scored.by_words >= _LEAST_TO_REFUSE
            and all(self._meeting.cues(fault.shape) for fault in scored.faults if fault.shape is Shape.MORE)
            and scored.has_a_limit_of(self._said)
            and (self._intent.states_a_rule or is_all_that_is_said)
        )

    def _is_spelt_out(self, scored: Scored) -> bool:
        """A field's name alone does not spell out one of its values, unless that is its usual state."""
        for part in scored.parts:
            needs_its_value = part.fault.values and not part.fault.fields[0].is_a_state
            if not part.is_spelt_out and (needs_its_value or part.singles_out.max(initial=0) < SPELT):
                return False
        return True

    def _is_about_a_state(self, scored: Scored) -> bool:
        """As "it has not shipped yet" and "it is already closed" are."""
        tells_of_one = self._said.has(OF_A_STATE) or self._said.has(r"\balready\b")
        return tells_of_one and all(fault.fields[0].is_a_state for fault in scored.faults)

    def _stops_over(self, share: float, scored: Scored) -> bool:
        return self._past.is_long and self._past.share_stopped(scored.verdicts) > share

    def _unmet(self, scored: Scored) -> list[str]:
        met = np.max([part.meets for part in scored.parts], axis=0)
        return [word.text for word, strength in zip(self._said.words, met, strict=False) if strength < FAINT]

    def _share_explained(self, scored: Scored) -> float:
        return 1 - len(self._unmet(scored)) / max(len(self._said.words), 1)
