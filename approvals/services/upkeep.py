from django.db import transaction
from django.db.models import F

from approvals.models import Approval, Origin
from approvals.services.expiry import expire
from naturali.core import clock


@transaction.atomic
def erase_end_user(*, project_id: str, end_user: str, tenant: str = "") -> None:
    """Blank their items, and end those that could still run. Ids, decisions and counts stay."""
    items = Approval.objects.filter(project_id=project_id, end_user=end_user, tenant=tenant)
    about_them = Approval.objects.filter(
        project_id=project_id, origin=Origin.RULE_PROPOSAL, proposed_rule__scope__end_user=end_user
    )
    scoped = [
        item.pk for item in about_them if (item.proposed_rule or {})["scope"].get("tenant", tenant) == tenant
    ]
    erased = Approval.objects.filter(pk__in=[*items.values_list("pk", flat=True), *scoped])
    blanks: dict[str, object] = dict.fromkeys(
        ["arguments", "edited_arguments", "proposed_rule", "result", "metadata"]
    )
    blanks |= {"dedup_key": F("pk"), "alias_key": ""}  # each is a hash of who they are and what they asked
    erased.update(**blanks, reasoning="", resolution_reason="", end_user="", erased_at=clock.now())
    for item in erased:
        expire(item)
