from typing import Any

from django.http import HttpResponse

from memory.forms.filters import MemoryFilterForm, chosen_filters
from memory.forms.memories import MemoryChangeForm, MemoryForm
from memory.models import Memory, MemoryConflict, MemoryStore, Owner
from memory.selectors.figures import count_private_memories
from memory.selectors.ledger import memory_history, with_turns
from memory.selectors.memories import access_memory, list_memories
from memory.selectors.rules import rule_names
from memory.selectors.search import search_store
from memory.selectors.stores import access_store
from memory.services import memories
from memory.services.ledger import conflicts_of
from memory.services.writing import Fact, write_memory
from memory.views.page_frame import Trail, store_frame, trail
from naturali.core.actor import Can
from naturali.core.search import every_word
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed
from naturali.web.pages import PageRequest, crumb, page, paginate, redirect_to, render_form, render_page


@page()
def show_memories(request: PageRequest, store_id: str) -> HttpResponse:
    store = access_store(request.actor, store_id)
    filters = chosen_filters(MemoryFilterForm(request.GET))
    context = {
        **store_frame(request, store),
        **_find(request, store, **filters),
        "filters": filters,
        "private_count": count_private_memories(store),
    }
    return render_page(request, "memory/memories.html", context, fragment="memory/_memories.html")


def _find(
    request: PageRequest, store: MemoryStore, q: str = "", end_user: str = "", retired: bool = False
) -> dict[str, Any]:
    if q and not retired:
        hits = search_store(request.actor, store.pk, q, end_user=end_user)
        return {"memories": [hit.memory for hit in hits]}
    rows = list_memories(request.actor, store.pk, include_invalidated=retired, end_user=end_user)
    if retired:  # these have left the search index, so only their text can be matched
        rows = rows.exclude(invalidated_at=None).filter(every_word(q, "content"))
    found = paginate(request, rows.reverse())
    return {"memories": found, "page": found}


@page()
def show_memory(request: PageRequest, memory_id: str) -> HttpResponse:
    memory = access_memory(request.actor, memory_id)
    history = with_turns(memory_history(request.actor, memory_id))
    context = {
        "title": "Memory",
        "breadcrumbs": trail(request, memory.store),
        "memory": memory,
        "page": paginate(request, history.reverse()),
        "origin": history.filter(memory=memory).first(),
        "rule_names": rule_names(memory.store),
        "has_conflict": conflicts_of(memory).filter(status=MemoryConflict.Status.OPEN).exists(),
    }
    return render_page(request, "memory/memory.html", context)


@page(Can.MANAGE)
def new_memory(request: PageRequest, store_id: str) -> HttpResponse:
    store = access_store(request.actor, store_id)
    form = bind(request, MemoryForm)
    if store.require_end_user:
        form.fields["end_user"].help_text = "Whose fact it is, as your application names them."
    if form.is_valid():
        data = form.cleaned_data
        with service_errors(form):
            fact = Fact(data["content"], Owner(data["tenant"], data["end_user"]), data["tags"])
            written = write_memory(actor=request.actor, store_id=store_id, fact=fact)
            return redirect_to(request, "memory:memory", written.memory_id, message=written.reason)
    return render_form(request, form, "Add a memory", submit="Add", breadcrumbs=trail(request, store))


@page(Can.MANAGE)
def edit_memory(request: PageRequest, memory_id: str) -> HttpResponse:
    memory = access_memory(request.actor, memory_id)
    form = bind_edit(request, MemoryChangeForm, initial={"content": memory.content, "tags": memory.tags})
    if form.is_valid():
        with service_errors(form):
            memories.update_memory(
                actor=request.actor,
                memory_id=memory_id,
                fields=only_changed(form, form.cleaned_data),
                expected_version=memory.version,
            )
            return redirect_to(request, "memory:memory", memory_id, message="Memory saved.")
    return render_form(request, form, "Edit memory", breadcrumbs=_trail(request, memory))


@page(Can.MANAGE)
def retract_memory(request: PageRequest, memory_id: str) -> HttpResponse:
    def retract() -> HttpResponse:
        memories.retract_memory(actor=request.actor, memory_id=memory_id)
        return redirect_to(request, "memory:memory", memory_id, message="Memory retracted.")

    memory = access_memory(request.actor, memory_id)
    return confirm(
        request,
        retract,
        title="Retract this memory?",
        consequence=f"Agents will no longer recall “{memory.content}”. Its history stays.",
        submit="Retract",
        breadcrumbs=_trail(request, memory),
    )


@page(Can.MANAGE)
def delete_memory(request: PageRequest, memory_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        memories.delete_memory(actor=request.actor, memory_id=memory_id)
        return redirect_to(request, "memory:store", memory.store_id, message="Memory deleted.")

    memory = access_memory(request.actor, memory_id)
    return confirm(
        request,
        delete,
        title="Delete this memory?",
        consequence=f"“{memory.content}” goes for good. The ledger keeps what was written.",
        breadcrumbs=_trail(request, memory),
    )


def _trail(request: PageRequest, memory: Memory) -> Trail:
    return [*trail(request, memory.store), crumb(request, "This memory", "memory:memory", memory.pk)]
