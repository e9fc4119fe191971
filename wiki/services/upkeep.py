"""What becomes of the wiki's data when an agent, a project or an end user goes."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Q

from naturali.core.actor import Actor, Can
from naturali.core.db import save_fields
from naturali.projects.models import AuditEvent
from naturali.turns.models import Generation
from wiki.engine.spec import Always, RuleSpec, Semantic, read_rule, read_scope
from wiki.models import Firing, Page, ProceduralRule, Revision, RuleCase, Space, TurnVectors
from wiki.parsing import render_rule
from wiki.services.pages import delete_page
from wiki.services.revisions import save_revision
from wiki.services.rules import columns_of, hide_rule, set_status, touch_rules
from wiki.services.teaching import as_example

ERASED = "Erased"
NOBODY = "(erased)"  # an empty end user would mean everybody


@transaction.atomic
def deactivate_agent_rules(*, actor: Actor, agent_id: str) -> None:
    """For an agent that is being deleted."""
    actor.require(Can.MANAGE)
    touch_rules(actor.project_id)
    rules = ProceduralRule.objects.filter(project_id=actor.project_id, agent_id=agent_id)
    for rule in rules.filter(status=Page.Status.ACTIVE):
        if rule.tier == "core":
            actor.require_superadmin("delete an agent that has a core rule")
        set_status(actor, rule, Page.Status.INACTIVE, Revision.Change.DEACTIVATED)


@transaction.atomic
def release_global_rules(*, actor: Actor) -> None:
    """For a project that is being deleted: its global rules go with it, in every other project too."""
    rules = ProceduralRule.objects.filter(project_id=actor.project_id, is_global=True)
    if rules.filter(status=Page.Status.ACTIVE).exists():
        actor.require_superadmin("delete a project that is the home of an active global rule")
        touch_rules(actor.project_id, is_global=True)


@transaction.atomic
def erase_end_user(*, project_id: str, end_user: str, tenant: str = "") -> None:
    """Exactly this owner: the same name in another tenant is another person.

    Call it before their turns are blanked: their messages are needed to find the examples taught from them.
    """
    if not end_user:
        return  # an empty one means everybody
    actor = Actor.system(project_id)
    touch_rules(project_id)
    theirs = Q(project_id=project_id, end_user=end_user, tenant=tenant)
    turns = Generation.objects.filter(theirs)
    for rule in ProceduralRule.with_deleted.filter(theirs):
        _erase_rule(actor, rule)
    _erase_spaces(actor, list(Space.objects.filter(theirs)))
    _forget_scopes(project_id, end_user, tenant)
    _forget_examples(actor, {as_example(text) for text in turns.values_list("user_text", flat=True)})
    Firing.objects.filter(generation__in=turns).update(matched="", evidence="")
    TurnVectors.objects.filter(generation__in=turns).delete()
    RuleCase.objects.filter(generation__in=turns).delete()


def _erase_rule(actor: Actor, rule: ProceduralRule) -> None:
    if rule.status != Page.Status.DELETED:
        hide_rule(actor, rule)
    blank = RuleSpec(Always(), ERASED, title=ERASED, scope=replace(rule.scope, end_user=NOBODY))
    ProceduralRule.with_deleted.filter(pk=rule.pk).update(**columns_of(blank), vectors=None, vectors_key="")
    rule.revisions.update(title=ERASED, body="", rule=blank.to_json())
    AuditEvent.objects.filter(target_id=rule.pk).update(target_name=ERASED)
    rule.firings.update(action="", matched="", evidence="")


def _erase_spaces(actor: Actor, spaces: list[Space]) -> None:
    notes = Page.objects.filter(space__in=spaces).exclude(type=Page.Type.RULE)
    page_ids = list(notes.values_list("pk", flat=True))
    for page_id in page_ids:
        delete_page(actor=actor, page_id=page_id)
    for space in spaces:
        save_fields(space, {"name": f"{ERASED} {space.pk}", "end_user": NOBODY})
    AuditEvent.objects.filter(target_id__in=[*page_ids, *(space.pk for space in spaces)]).update(
        target_name=ERASED
    )


def _forget_scopes(project_id: str, end_user: str, tenant: str) -> None:
    """A rule that has been widened since is the project's now, but its history still names them."""
    for revision in Revision.objects.filter(project_id=project_id, rule__scope__has_key="end_user"):
        scope = read_scope(revision.rule["scope"])
        if (scope.end_user, scope.tenant) == (end_user, tenant):
            revision.rule["scope"] = replace(scope, end_user=NOBODY).to_json()
            revision.save(update_fields=["rule"])


def _forget_examples(actor: Actor, messages: Set[str]) -> None:
    project_id = actor.project_id
    for rule in ProceduralRule.with_deleted.filter(project_id=project_id, trigger__type=Semantic.type):
        if fields := _without_examples(rule.definition, messages):
            touch_rules(project_id, rule.is_global)
            columns = columns_of(read_rule(fields)) | {"vectors": None, "vectors_key": ""}
            # As a new version, or running processes would go on matching with the one that they hold.
            save_revision(actor, rule, Revision.Change.EDITED, columns)
    for revision in Revision.objects.filter(project_id=project_id, rule__trigger__type=Semantic.type):
        if fields := _without_examples(revision.rule, messages):
            Revision.objects.filter(pk=revision.pk).update(rule=fields, body=render_rule(fields))


def _without_examples(fields: dict[str, Any], messages: Set[str]) -> dict[str, Any] | None:
    """None if the rule holds none of these messages."""
    trigger = fields["trigger"]
    kept = trigger | {
        name: [example for example in trigger[name] if example not in messages]
        for name in ("examples", "counter_examples")
    }
    return None if kept == trigger else fields | {"trigger": kept}
