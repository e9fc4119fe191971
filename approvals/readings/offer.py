"""The readings of an objection. Drafting searches the agent's past calls, so it is done once per request."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from approvals.drafting.draft import Draft, draft_rules
from approvals.drafting.replies.draft import draft_reply_rules
from approvals.readings.objection import CallObjection, Objection, ReplyObjection
from approvals.readings.reach import scope_of
from approvals.selectors import decisions_on
from naturali.core.actor import Actor
from naturali.core.db import Fields
from naturali.core.errors import Invalid
from naturali.core.text import canonical_json
from wiki.engine.spec import RuleSpec, Scope
from wiki.finding.logs import Example
from wiki.finding.readings import EVERYONE
from wiki.services.drafts import prepare_rule
from wiki.trials.cases import applies_to, catches, doubt_about, is_in_scope
from wiki.trials.logs import load_logs

Answers = Mapping[int, bool]  # by the id of a past call: should it have been stopped?
MAX_ANSWERS = 50  # of each kind
DRAFTED = ("title", "trigger", "action", "check", "mode")
_WOULD_NOT_APPLY = "It would not have applied to this turn, as the message does not meet its condition."


@dataclass(frozen=True)
class Reading:
    fields: dict[str, Any]  # what saving takes, with the scope of its reach
    spec: RuleSpec
    reach: str
    warnings: list[str]
    catches_it: bool  # the call or the reply
    doubt: str = ""  # why it cannot decide on this call, if so
    # The other calls that it would have stopped if it reached everyone, newest first.
    stopped: Sequence[Example] = ()


@dataclass(frozen=True)
class Offer:
    read_each: Callable[[], Iterable[Reading]]  # one by one, for a caller that needs only the first
    questions: list[Example]  # not yet answered
    others: list[Example]  # the agent's other calls of this tool, newest first

    @cached_property
    def readings(self) -> list[Reading]:
        """One to three, best first."""
        return list(self.read_each())


def make_offer(actor: Actor, objection: Objection, answers: Answers | None = None, reach: str = "") -> Offer:
    """Writes nothing, and asks no model. `reach` overrules that of the words."""
    answers = answers or {}
    require_known_calls(objection, answers)
    if isinstance(objection, ReplyObjection):
        return Offer(partial(_readings_of_reply, actor, objection, reach or EVERYONE), [], [])
    assert isinstance(objection, CallObjection)
    logs = load_logs(actor.project_id, agent_id=objection.agent_id, decisions=partial(_decisions, objection))
    drafts = draft_rules(objection.correction, logs, answers=answers, extra=objection.row.model_rules or ())
    others = [past for past in logs.calls_of(objection.call.name) if past.id != objection.call.pk]

    def read_each() -> Iterator[Reading]:
        return _worth_offering(
            _reading(actor, objection, draft, reach, others) for draft in drafts.best_first
        )

    settled = {objection.call.pk, *answers}
    questions = [question for question in drafts.questions if question.id not in settled]
    return Offer(read_each, questions, others)


def place_rule(objection: Objection, fields: Fields, reach: str) -> dict[str, Any]:
    """The fields, with the scope and the space in which they are saved."""
    placed = {**fields, "scope": scope_of(objection.turn, reach).to_json()}
    if objection.space_id:
        placed["space_id"] = objection.space_id
    return placed


def within(scope: Scope, calls: Sequence[Example]) -> list[Example]:
    """The calls are all of one agent, so only whom it served tells them apart."""
    customers = replace(scope, agent_id="", role="")
    return [call for call in calls if is_in_scope(customers, call.facts)]


def require_known_calls(objection: Objection, answers: Answers) -> None:
    known = objection.comparable_calls().filter(pk__in=answers).values_list("pk", flat=True)
    if unknown := answers.keys() - set(known):
        message = f"No question about this can be on a call with the number {min(unknown)}."
        if isinstance(objection, CallObjection):
            message = f"This agent has no other call of {objection.call.name} with the number {min(unknown)}."
        raise Invalid(message, code="CALL_NOT_FOUND")


def _readings_of_reply(actor: Actor, objection: ReplyObjection, reach: str) -> list[Reading]:
    """One that only instructs catches nothing: whether a reply kept to it is the judge's to say."""
    readings = []
    for draft in draft_reply_rules(objection.correction, lambda rule: applies_to(rule, objection.case)):
        fields = place_rule(objection, draft.fields, reach)
        spec = prepare_rule(actor, fields)
        warnings = draft.warnings if applies_to(spec, objection.case) else [_WOULD_NOT_APPLY, *draft.warnings]
        catches_it = spec.check is not None and catches(spec, objection.case)
        readings.append(Reading(fields, spec, reach, warnings, catches_it))
    return readings


def _reading(
    actor: Actor, objection: CallObjection, draft: Draft, reach: str, others: list[Example]
) -> Reading:
    reach = reach or draft.reach
    fields = place_rule(objection, draft.fields, reach)
    spec = prepare_rule(actor, fields)
    stopped = [past for past in others if past.id in draft.stops]
    case = objection.case
    return Reading(fields, spec, reach, draft.warnings, catches(spec, case), doubt_about(spec, case), stopped)


def _worth_offering(readings: Iterable[Reading]) -> Iterator[Reading]:
    """Those that catch the call, else the best. Two that differ only in reach are one: the reviewer chooses it."""
    offered: set[str] = set()
    missing = []
    for reading in readings:
        structure = canonical_json([reading.fields[name] for name in ("trigger", "check", "mode")])
        if not reading.catches_it:
            missing.append(reading)
        elif structure not in offered:
            offered.add(structure)
            yield reading
    if not offered:
        yield from missing[:1]


def _decisions(objection: CallObjection, ids: Collection[str]) -> dict[str, bool]:
    decisions = decisions_on(objection.call.project_id, objection.agent_id, ids)
    if objection.call.approval_id:  # a flag overrules an approval of its call
        decisions[objection.call.approval_id] = False
    return decisions
