"""From a project's recurring corrections to proposals, or to rules where the project allows that."""

from collections import defaultdict
from functools import partial
from typing import Any

from django.db import transaction

from approvals.call_words import describe_call
from approvals.drafting import draft_rules
from approvals.models import Approval
from approvals.selectors import correction_of, decisions_on
from approvals.services.proposals import credit_rule, file_proposal
from approvals.services.stop_asking import propose_asking_less
from approvals.synthesis.grouping import Group, group_lessons
from approvals.synthesis.lessons import is_enforced, read_lessons, scope_for
from approvals.synthesis.wording import word_rule
from naturali.agents.models import Agent, Provider
from naturali.agents.selectors import default_provider
from naturali.core.actor import Actor, Can
from naturali.jobs.outbox import enqueue
from naturali.projects.models import Project
from wiki.finding.logs import Logs
from wiki.finding.readings import EVERYONE
from wiki.selectors.rules import find_duplicate
from wiki.services.drafts import prepare_rule
from wiki.services.rules import create_rule
from wiki.trials.logs import load_logs

MIN_CORRECTIONS = 3
MAX_DRAFTS = 20  # in one run; each costs about two backtests
SOURCE = "synthesis"
_SAYS_NOTHING = {"no", "nope", "wrong", "bad", "rejected", "reject", "denied", "test", "n/a", "x", ""}


def synthesize(project: Project) -> None:
    """Safe to run twice: a correction that led to a proposal or a rule leads to no other."""
    actor = Actor.system(project.id, "Nightly synthesis")
    propose_asking_less(actor)
    provider = default_provider(project.id)
    for agent_id, groups in _ripe_groups_by_agent(actor).items():
        logs = load_logs(project.id, agent_id=agent_id, decisions=partial(decisions_on, project.id, agent_id))
        for group in groups:
            if fields := _draft(actor, group, logs, provider):
                _deliver(actor, group, fields, directly=project.synthesis_adds_rules)


def _ripe_groups_by_agent(actor: Actor) -> dict[str, list[Group]]:
    """Those with the latest corrections. The others have their turn on the next night."""
    lessons = read_lessons(actor.project_id)
    places = {lesson.item_id: place for place, lesson in enumerate(lessons)}
    ripe = [group for group in group_lessons(lessons) if _is_ripe(actor, group)]
    ripe.sort(key=lambda group: places[group.item_ids[-1]])
    by_agent = defaultdict(list)
    for group in ripe[-MAX_DRAFTS:]:
        by_agent[group.lessons[0].scope.agent_id].append(group)
    return by_agent


def _draft(actor: Actor, group: Group, logs: Logs, provider: Provider | None) -> dict[str, Any] | None:
    """From the most typical correction. The others are calls that the rule should stop too."""
    typical = group.typical
    items = Approval.objects.corrections().in_bulk(group.item_ids)
    if len(items) < len(group.lessons):  # an end user has just been erased
        return None
    item = items.pop(typical.item_id)
    answers = {other.attempt_id: True for other in items.values() if other.attempt_id}
    drafts = draft_rules(correction_of(item), logs, answers=answers, extra=item.model_rules or ())
    draft = drafts.best_first[0]
    is_as_wide_as_the_group = draft.reach == EVERYONE or scope_for(item, draft.reach) == typical.scope
    if not is_as_wide_as_the_group or is_enforced(actor, draft.fields, typical.scope):
        return None
    fields = {**draft.fields, "scope": typical.scope.to_json()}
    if provider and typical.reason:
        fields |= word_rule(provider, typical.tool_name, [lesson.reason for lesson in group.lessons])
    return fields


def _is_ripe(actor: Actor, group: Group) -> bool:
    if len(group.lessons) < MIN_CORRECTIONS or any(lesson.settled for lesson in group.lessons):
        return False
    typical = group.typical
    # Edits without a reason speak for themselves.
    says_nothing = typical.reason and typical.reason.casefold().strip(" .!-?") in _SAYS_NOTHING
    return not says_nothing and not is_enforced(actor, typical.sketch, typical.scope)


@transaction.atomic
def _deliver(actor: Actor, group: Group, fields: dict[str, Any], *, directly: bool) -> None:
    ids, first = group.item_ids, group.lessons[0]
    # While the model was writing, a reviewer may have saved a rule, or an end user have been erased.
    evidence = Approval.objects.filter(pk__in=ids).corrections().select_for_update(no_key=True).order_by("pk")
    agent = Agent.objects.filter(pk=first.scope.agent_id).first()
    if agent is None or len(evidence.filter(saved_rule_id="")) < len(ids):
        return
    if directly and first.reason and fields["mode"] == "instruct":
        twin = find_duplicate(actor.project_id, prepare_rule(actor, fields))
        rule = twin or create_rule(actor=actor, fields=fields, source=SOURCE)
        credit_rule(ids, rule.id)
        return
    deed = describe_call(first.tool_name, {})
    how = "for the same reason" if first.reason else "in the same way"
    file_proposal(
        actor=actor,
        fields=fields,
        source=SOURCE,
        reasoning=f"Reviewers corrected {len(ids)} of {agent.name}’s requests to {deed}, each {how}.",
        agent=agent,
        evidence_ids=ids,
        dedup_key=first.key,
    )


def request_synthesis(*, actor: Actor) -> None:
    """Run now. It works in the background, as it may wait for a model."""
    actor.require(Can.MANAGE)
    synthesize_later(actor.project_id)


def synthesize_later(project_id: str) -> None:
    enqueue("approvals.synthesize", project_id, project_id=project_id, key=f"synthesis:{project_id}")
