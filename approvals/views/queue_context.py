"""What the list of waiting items shows, under a reviewer's filters."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models.functions import Substr

from approvals.forms.filters import FilterForm
from approvals.models import Approval, ApprovalQuerySet
from approvals.routing import Team, standing_of
from approvals.selectors import list_approvals
from approvals.views.own_items import own_items
from approvals.views.page_context import tab_counts
from approvals.views.review_context import review_version
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.web.pages import PageRequest, project_url

ROWS_SHOWN = 50


class QueueRow(NamedTuple):
    item: Approval
    is_tickable: bool
    progress: str  # such as "1 of 2"
    waits_for: str  # if that is not this reviewer


def queue_context(request: PageRequest, open_id: str) -> dict[str, Any]:
    waiting = waiting_items(request)
    queue = list(waiting.annotate(said=Substr("generation__user_text", 1, 200))[:ROWS_SHOWN])
    team = Team(request.project.pk)
    rows = [_row(request.actor, item, team) for item in queue]
    total = waiting.count()
    counts = tab_counts(request)
    chosen = FilterForm(request.GET).chosen
    minute = clock.now().strftime("%M")  # ages are shown to the minute
    drawn = [(row.item.id, review_version(row.item), row.progress, row.is_tickable) for row in rows]
    return {
        "queue": queue,
        "queue_rows": rows,
        "total": total,
        "counts": counts,
        "open_id": open_id,
        "chosen": chosen,
        "query": urlencode(_choices(request)),
        "filter_query": urlencode(chosen),
        "shows_all": _shows_all(request),
        "version": digest(repr([drawn, total, counts, minute]))[:12],
    }


def waiting_items(request: PageRequest) -> ApprovalQuerySet:
    """Held calls come before proposals, because a customer is waiting for each."""
    if _shows_all(request):
        waiting = list_approvals(request.actor).waiting()
    else:
        waiting = own_items(request).awaiting
    return FilterForm(request.GET).apply(waiting).order_by("-origin", "created_at")


def desk_address(request: PageRequest, item: Approval | None) -> str:
    """Of the item or else the queue, under the same filters."""
    address = project_url(request, "approvals:queue")
    if item:
        address = project_url(request, "approvals:item", item.id)
    if choices := _choices(request):
        address += f"?{urlencode(choices)}"
    return address


def _shows_all(request: PageRequest) -> bool:
    """Nothing is a viewer's own."""
    return request.GET.get("show") == "all" or not request.actor.can(Can.REVIEW)


def _choices(request: PageRequest) -> dict[str, Any]:
    choices = dict(FilterForm(request.GET).chosen)
    if request.GET.get("show") == "all":
        choices["show"] = "all"
    return choices


def _row(actor: Actor, item: Approval, team: Team) -> QueueRow:
    standing = standing_of(item, team)
    progress = f"{standing.given} of {standing.needed}" if standing.needed > 1 else ""
    is_for_others = bool(item.reviews) and not standing.awaits(actor)
    return QueueRow(item, standing.admits(actor), progress, standing.waits_for if is_for_others else "")
