"""What becomes of the wiki's data when an agent or a project goes, or a reviewer's address changes."""

from django.db import transaction

from naturali.core.actor import Actor, Can
from wiki.models import Page, ProceduralRule, Revision
from wiki.services.rules import save_changes, set_status, touch_rules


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
def rename_reviewer(*, actor: Actor, old_email: str, email: str) -> None:
    """Rules follow the person, and not whoever has the address next."""
    touch_rules(actor.project_id)
    current = ProceduralRule.objects.filter(project_id=actor.project_id, status__in=Page.CURRENT)
    for rule in current.filter(review__isnull=False):
        review = rule.review or {}
        if old_email in review.get("members", ()):
            members = dict.fromkeys(email if name == old_email else name for name in review["members"])
            save_changes(actor, rule, {"review": review | {"members": list(members)}})
