"""Where an end user's name appears. The same name under another tenant stands for someone else."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from approvals.models import Approval
from memory.models import Assertion, Memory
from naturali.agents.models import Conversation
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.site.transcripts.models import UploadedRow
from naturali.turns.models import Generation
from wiki.models import ProceduralRule, Space


@dataclass(frozen=True)
class Footprint:
    tenant: str
    turns: int = 0
    memories: int = 0


def find_footprints(actor: Actor, end_user: str) -> dict[str, Footprint]:
    """By tenant, for each under which anything of that name is stored."""
    actor.require(Can.ADMINISTER)
    turns = _count_by_tenant(visible(Generation, actor), end_user)
    memories = _count_by_tenant(visible(Memory, actor), end_user)
    tenants = {*turns, *memories, *_other_records(actor, end_user)}
    return {tenant: Footprint(tenant, turns[tenant], memories[tenant]) for tenant in sorted(tenants)}


def rules_drawn_from(actor: Actor, approval_ids: Set[str]) -> list[str]:
    """The ids of the rules that people saved or accepted from these items. They are policy, so erasing leaves them."""
    saved = visible(Approval, actor).filter(pk__in=approval_ids).values("saved_rule_id")
    return list(
        visible(ProceduralRule, actor)
        .filter(pk__in=saved)
        .order_by("created_at")
        .values_list("pk", flat=True)
    )


def _other_records(actor: Actor, end_user: str) -> set[str]:
    """The tenants of what can exist without a turn or a memory, such as a rule written for one customer."""
    tables: list[QuerySet[Any]] = [
        visible(Approval, actor),
        visible(Assertion, actor),
        visible(Conversation, actor),
        visible(Space, actor),
        ProceduralRule.with_deleted.filter(project_id=actor.project_id),
    ]
    waiting = UploadedRow.objects.filter(upload__project_id=actor.project_id, conversation__end_user=end_user)
    tenants = {tenant for rows in tables for tenant in _count_by_tenant(rows, end_user)}
    return tenants | {row.conversation.get("tenant", "") for row in waiting}


def _count_by_tenant(rows: QuerySet[Any], end_user: str) -> Counter[str]:
    theirs = rows.filter(end_user=end_user).order_by()
    return Counter(dict(theirs.values_list("tenant").annotate(Count("pk"))))
