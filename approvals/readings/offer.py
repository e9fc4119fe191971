"""The readings of an objection. Drafting searches the agent's past calls, so it is done once per request."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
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
from wiki.models import ProceduralRule, Space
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
    readings: list[Reading]  # one to three, best first
    questions: list[Example]  # not yet answered
    others: list[Example]  # the agent's other calls of this tool, newest first


def make_offer(actor: Actor, objection: Objection, answers: Answers | None = None, reach: str = "") -> Offer:
    """Writes nothing, and asks no model. `reach` overrules that of the words."""
    answers = answers or {}
    require_known_calls(objection, answers)
    if isinstance(objection, ReplyObjection):
        return Offer(_readings_of_reply(actor, objection, reach or EVERYONE), [], [])
    assert isinstance(objection, CallObjection)
    logs = load_logs(actor.project_id, agent_id=objection.agent_id, decisions=partial(_decisions, objection))
    drafts = draft_rules(objection.correction, logs, answers=answers, extra=objection.row.model_rules or ())
    others = [past for past in logs.calls_of(objection.call.name) if past.id != objection.call.pk]
    readings = [_reading(actor, objection, draft, reach, others) for draft in drafts.best_first]
    catching = _once_each(reading for reading in readings if reading.catches_it)
    settled = {objection.call.pk, *answers}
    questions = [question for question in drafts.questions if question.id not in settled]
    return Offer(catching or readings[:1], questions, others)


def place_rule(objection: Objection, fields: Fields, reach: str) -> dict[str, Any]:
    """The fields, with the scope and the space in which they are saved."""
    placed = {**fields, "scope": scope_of(objection.turn, reach).to_json()}
    if space := _relevant_space(objection):
        placed["space_id"] = space.id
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


def _once_each(readings: Iterable[Reading]) -> list[Reading]:
    """Two that differ only in reach are one, as the reviewer chooses the reach."""
    first: dict[str, Reading] = {}
    for reading in readings:
        structure = [reading.fields[name] for name in ("trigger", "check", "mode")]
        first.setdefault(canonical_json(structure), reading)
    return list(first.values())


def _decisions(objection: CallObjection, ids: Collection[str]) -> dict[str, bool]:
    decisions = decisions_on(objection.call.project_id, objection.agent_id, ids)
    if objection.call.approval_id:  # a flag overrules an approval of its call
        decisions[objection.call.approval_id] = False
    return decisions


def _relevant_space(objection: Objection) -> Space | None:
    """The agent's own procedural space, else that of the rule that held the call. None means the project's."""
    spaces = Space.objects.filter(
        project_id=objection.turn.project_id, type="procedural", tenant="", end_user="", is_global=False
    )
    holder_ids = objection.item.rule_ids if objection.item else []
    holders = ProceduralRule.objects.filter(pk__in=holder_ids).values("space_id")
    own = spaces.filter(agent_id=objection.agent_id)
    of_holders = spaces.filter(agent_id="", pk__in=holders)
    return own.first() or of_holders.first()
