from django.db import transaction
from django.db.models import F

from approvals.models import Approval, Origin
from approvals.services.expiry import expire
from naturali.core import clock

_JSON_FIELDS = ("arguments", "edited_arguments", "proposed_rule", "edited_rule", "result", "metadata")


@transaction.atomic
def erase_end_user(*, project_id: str, end_user: str, tenant: str = "") -> None:
    """Blank their items, and end those that could still run. Ids, decisions and counts stay."""
    theirs = Approval.objects.filter(project_id=project_id, end_user=end_user, tenant=tenant)
    ids = [*theirs.values_list("pk", flat=True), *_proposals_for(project_id, end_user, tenant)]
    erased = Approval.objects.filter(pk__in=ids)
    blanks: dict[str, object] = dict.fromkeys(_JSON_FIELDS)
    blanks |= {"dedup_key": F("pk"), "alias_key": ""}  # each is a hash of who they are and what they asked
    erased.update(**blanks, reasoning="", resolution_reason="", end_user="", erased_at=clock.now())
    for item in erased:
        expire(item)


def _proposals_for(project_id: str, end_user: str, tenant: str) -> list[str]:
    """The ids of the proposals whose rule is scoped to this end user."""
    proposals = Approval.objects.filter(
        project_id=project_id, origin=Origin.RULE_PROPOSAL, proposed_rule__scope__end_user=end_user
    )
    rules = proposals.values_list("pk", "proposed_rule")
    return [id for id, rule in rules if rule and rule["scope"].get("tenant", tenant) == tenant]
