from dataclasses import dataclass

from django.db import transaction

import approvals.services.upkeep
import memory.services.erasing
import naturali.jobs.outbox
import naturali.notifications.services
import naturali.site.plugins.services
import naturali.site.transcripts.uploads
import naturali.turns.counting.record
import wiki.services.erasing
from naturali.core.actor import Actor, Can
from naturali.core.models import OWNER_LENGTH
from naturali.core.text import require_text
from naturali.projects.audit import record_event
from naturali.projects.selectors import access_project
from naturali.site.erase.files import clean_files_after_commit
from naturali.site.erase.selectors import Footprint, find_footprints, rules_drawn_from
from naturali.turns.erasing import blank_end_user, claim_unnamed_turns, mark_erased
from naturali.turns.erasing_tools import erase_from_tools
from naturali.turns.models import Generation
from wiki.selectors import limited_arguments


@dataclass(frozen=True)
class Erasure:
    """What there was."""

    turns: int
    memories: int
    other_tenants: list[str]  # where the same name stands for someone else
    warning: str
    rules_to_review: list[str]  # ids of rules that were made from their requests, and may quote them


@transaction.atomic
def erase_end_user(*, actor: Actor, end_user: str, tenant: str = "") -> Erasure:
    """An end user is a name within a tenant, as everywhere else."""
    project = access_project(actor, Can.ADMINISTER)
    end_user = require_text(end_user, field="end_user", limit=OWNER_LENGTH)
    owner = {"project_id": project.id, "end_user": end_user, "tenant": tenant}
    claim_unnamed_turns(**owner)
    found = find_footprints(actor, end_user)
    turns = mark_erased(Generation.objects.filter(**owner))
    sketches = erase_from_tools(project.id, Generation.objects.filter(**owner))
    approvals.services.upkeep.forget_schemas(sketches)
    # The other apps find their rows through the turns, so those are blanked last. Approvals announce the items that
    # they end, so waiting notifications are dropped before that.
    item_ids = approvals.services.upkeep.items_of(**owner)
    signal_ids = wiki.services.erasing.erase_end_user(**owner, approval_ids=item_ids)
    naturali.notifications.services.erase_end_user(**owner, about_ids=item_ids | signal_ids)
    approvals.services.upkeep.erase_end_user(**owner)
    naturali.site.transcripts.uploads.erase_end_user(**owner)
    memories = memory.services.erasing.erase_end_user(**owner)
    naturali.jobs.outbox.forget_errors(project.id)
    naturali.site.plugins.services.forget_failures(project.id)
    naturali.turns.counting.record.erase_end_user(**owner, limited_by=limited_arguments(project.id))
    blank_end_user(**owner)
    record_event(actor, "end_user.erased", project, turns=turns, memories=memories)
    clean_files_after_commit()
    others = sorted(found.keys() - {tenant})
    return Erasure(turns, memories, others, _warn(found, tenant), rules_drawn_from(actor, item_ids))


def _warn(found: dict[str, Footprint], tenant: str) -> str:
    """A caller who forgot the tenant, or misspelt the name, must not take the reply for a clean slate."""
    sentences = [] if tenant in found else ["Nothing was stored under exactly this end_user and tenant."]
    if found.keys() - {tenant}:
        sentences.append(
            "The same name still has data under other_tenants. Erase each that is the same person."
        )
    return " ".join(sentences)
