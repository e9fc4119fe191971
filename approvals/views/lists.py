"""The desk's tabs for what was decided, and for what keeps coming back."""

from django.http import HttpResponse

from approvals.forms.filters import HistoryFilterForm
from approvals.models import Approval, Status
from approvals.selectors import list_approvals, load_recurrences, recurring_keys
from approvals.views.page_context import filter_choices, render_tab
from naturali.core.slices import Scan
from naturali.web.pages import PageRequest, page, paginate, paginate_ids

DECISIONS_SEARCHED = 3000  # by one request, which then offers to go on


@page()
def show_history(request: PageRequest) -> HttpResponse:
    filters = HistoryFilterForm(request.GET)
    decided = filters.narrow(list_approvals(request.actor).exclude(status=Status.PENDING))
    stopped_at = None
    if words := filters.words:
        ids, stopped_at = Scan(decided, words, DECISIONS_SEARCHED, time="resolved_at").find()
        shown = paginate_ids(request, ids, Approval.objects.all())
    else:
        shown = paginate(request, decided.order_by("-resolved_at"))
    context = {"page": shown, "chosen": filters.chosen, "stopped_at": stopped_at}
    # The same items, put so that an index lists their tools.
    resolved = list_approvals(request.actor).filter(resolved_at__isnull=False)
    return render_tab(request, "history", context | filter_choices(request.actor, resolved))


@page()
def show_recurrences(request: PageRequest) -> HttpResponse:
    keys = paginate(request, recurring_keys(request.actor))
    found = load_recurrences(request.actor, list(keys))
    return render_tab(request, "recurrences", {"page": keys, "recurrences": found})
