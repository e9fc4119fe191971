"""The finder's readings, each with the words that make it a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from approvals.drafting.wording import word_draft
from naturali.masking.kinds import STAND_IN
from naturali.masking.stand_ins import in_words
from wiki.engine.review import review_in_words
from wiki.finding.correction import Correction
from wiki.finding.logs import Example, Logs
from wiki.finding.readings import Reading
from wiki.finding.rejections import read_correction

_CANNOT_STOP = "This only tells the agent. It cannot stop a call."
_NAMES_A_MASKED_VALUE = "Your reason names a masked value, which this rule cannot check for."


@dataclass(frozen=True, slots=True)
class Draft:
    fields: dict[str, Any]  # title, trigger, action, check, mode and review. The caller adds scope and space.
    warnings: list[str]
    reach: str  # whom the words are about: "end_user", "tenant" or "everyone"
    stops: frozenset[int]  # the ids of the past calls that it would have stopped


@dataclass(frozen=True, slots=True)
class Drafts:
    best_first: list[Draft]  # one to three
    questions: list[Example]  # up to five past calls on which they disagree


def draft_rules(
    correction: Correction,
    logs: Logs,
    *,
    answers: Mapping[int, bool] | None = None,
    extra: Sequence[Mapping[str, Any]] = (),
) -> Drafts:
    """Unlike a parse, a draft may hold or block: the reviewer sees what it will do before saving it."""
    names_a_masked_value = bool(STAND_IN.search(correction.reason))
    correction = replace(correction, reason=in_words(correction.reason))
    found = read_correction(correction, logs, answers=answers, extra=extra)
    drafts = [_draft(correction, each, is_first=each is found.readings[0]) for each in found.readings]
    if names_a_masked_value:
        drafts = [replace(each, warnings=[*each.warnings, _NAMES_A_MASKED_VALUE]) for each in drafts]
    return Drafts(drafts, found.questions)


def _draft(correction: Correction, reading: Reading, *, is_first: bool) -> Draft:
    title, action = word_draft(correction, reading, is_first=is_first)
    warnings = [_CANNOT_STOP] if reading.mode == "instruct" else []
    fields = {"title": title, "action": action, **reading.fields}
    if reading.mode == "approve" and (review := review_in_words(correction.reason)):
        fields["review"] = review.to_json()
    return Draft(fields, warnings, reading.reach, reading.stops)
