from dataclasses import dataclass

from django.db import transaction

import approvals.services.upkeep
import memory.services.erasing
import naturali.notifications.services
import naturali.site.plugins.services
import naturali.site.transcripts.uploads
import wiki.services.upkeep
from memory.models import Memory
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.core.models import OWNER_LENGTH
from naturali.core.text import require_text
from naturali.projects.audit import record_event
from naturali.projects.selectors import access_project
from naturali.turns.erasing import blank_end_user, mark_erased
from naturali.turns.models import Generation


@dataclass(frozen=True)
class Footprint:
    turns: int
    memories: int
    other_tenants: list[str]  # where the same name stands for someone else


def find_footprint(actor: Actor, end_user: str, tenant: str) -> Footprint:
    turns = visible(Generation, actor, Can.ADMINISTER).filter(end_user=end_user)
    memories = visible(Memory, actor).filter(end_user=end_user)
    tenants = {
        *turns.values_list("tenant", flat=True).distinct(),
        *memories.values_list("tenant", flat=True).distinct(),
    }
    return Footprint(
        turns.filter(tenant=tenant).count(),
        memories.filter(tenant=tenant).count(),
        sorted(tenants - {tenant}),
    )


@transaction.atomic
def erase_end_user(*, actor: Actor, end_user: str, tenant: str = "") -> Footprint:
    """An end user is a name within a tenant, as everywhere else. Returns what there was."""
    project = access_project(actor, Can.ADMINISTER)
    end_user = require_text(end_user, field="end_user", limit=OWNER_LENGTH)
    footprint = find_footprint(actor, end_user, tenant)
    owner = {"project_id": project.id, "end_user": end_user, "tenant": tenant}
    mark_erased(Generation.objects.filter(**owner))
    # The apps above find their rows through the turns, so those are blanked last. Approvals announce the
    # items that they end, so waiting webhooks are dropped first.
    naturali.notifications.services.erase_end_user(**owner)
    naturali.site.transcripts.uploads.erase_end_user(**owner)
    approvals.services.upkeep.erase_end_user(**owner)
    wiki.services.upkeep.erase_end_user(**owner)
    memory.services.erasing.erase_end_user(**owner)
    naturali.site.plugins.services.forget_failures(project.id)
    blank_end_user(**owner)
    record_event(actor, "end_user.erased", project, turns=footprint.turns, memories=footprint.memories)
    return footprint
