"""The desk's tabs for what was decided, and for what keeps coming back."""

from django.http import HttpResponse

from approvals.forms.filters import FilterForm
from approvals.models import Status
from approvals.selectors import list_approvals, load_recurrences, recurring_keys
from approvals.views.page_context import filter_choices, render_tab
from naturali.web.pages import PageRequest, page, paginate


@page()
def show_history(request: PageRequest) -> HttpResponse:
    filters = FilterForm(request.GET)
    decided = list_approvals(request.actor).exclude(status=Status.PENDING)
    context = {
        "page": paginate(request, filters.apply(decided).order_by("-resolved_at")),
        "chosen": filters.chosen,
    }
    # The same items, put so that an index lists their tools.
    resolved = list_approvals(request.actor).filter(resolved_at__isnull=False)
    return render_tab(request, "history", context | filter_choices(request.actor, resolved))


@page()
def show_recurrences(request: PageRequest) -> HttpResponse:
    keys = paginate(request, recurring_keys(request.actor))
    found = load_recurrences(request.actor, list(keys))
    return render_tab(request, "recurrences", {"page": keys, "recurrences": found})
