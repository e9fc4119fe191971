from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect

from memory.models import MemoryConflict
from memory.selectors.memories import list_conflicts
from memory.selectors.stores import access_store
from memory.services import conflicts
from memory.views.page_frame import store_frame, trail
from naturali.core.actor import Can
from naturali.core.errors import Conflict, NotFound
from naturali.web.pages import PageRequest, action, page, paginate, project_url, render_page

Status = MemoryConflict.Status


@page()
def show_conflicts(request: PageRequest, store_id: str = "") -> HttpResponse:
    """Of one store, or of the whole project."""
    if store_id:
        context = store_frame(request, access_store(request.actor, store_id))
    else:
        context = {"title": "Conflicts", "breadcrumbs": trail(request)}
    shows_resolved = request.GET.get("status") == Status.RESOLVED
    status = Status.RESOLVED if shows_resolved else Status.OPEN
    rows = list_conflicts(request.actor, store_id=store_id, status=status)
    if shows_resolved:
        rows = rows.order_by("-resolved_at")
    context |= {"page": paginate(request, rows), "status": status}
    return render_page(request, "memory/conflicts.html", context)


@action(Can.MANAGE)
def resolve_conflict(request: PageRequest, conflict_id: str) -> HttpResponse:
    choice = {name: request.POST.get(name, "") for name in ("keep", "keep_memory_id")}
    receipt = "The memory that you chose is kept."
    if choice["keep"] == MemoryConflict.Keep.BOTH:
        receipt = "Both are kept."
    return _settle(
        request,
        lambda: conflicts.resolve_conflict(actor=request.actor, conflict_id=conflict_id, **choice),
        receipt,
    )


@action(Can.MANAGE)
def reopen_conflict(request: PageRequest, conflict_id: str) -> HttpResponse:
    return _settle(
        request,
        lambda: conflicts.reopen_conflict(actor=request.actor, conflict_id=conflict_id),
        "Both memories are live again.",
    )


def _settle(request: PageRequest, change: Callable[[], MemoryConflict], receipt: str) -> HttpResponse:
    """Back to the list that the button was on, also when somebody else was faster."""
    try:
        change()
        messages.success(request, receipt)
    except Conflict as error:
        messages.warning(request, error.message)
    except NotFound:
        messages.warning(request, "That conflict is gone: one of its memories has changed since.")
    if store_id := request.POST.get("store"):
        store = access_store(request.actor, store_id)
        return HttpResponseRedirect(project_url(request, "memory:store-conflicts", store.pk))
    return HttpResponseRedirect(project_url(request, "memory:conflicts"))
