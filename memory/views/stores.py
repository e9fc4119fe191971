from django.forms import model_to_dict
from django.http import HttpResponse

from memory.forms.stores import StoreForm
from memory.selectors.figures import with_counts
from memory.selectors.memories import list_conflicts
from memory.selectors.stores import access_store, list_stores
from memory.services import stores
from memory.views.page_frame import store_frame, trail
from naturali.core.actor import Can
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed, state_of
from naturali.web.pages import PageRequest, page, paginate, redirect_to, render_form, render_page


@page()
def show_stores(request: PageRequest) -> HttpResponse:
    context = {
        "title": "Memory",
        "subtitle": "The facts that agents keep from one conversation to the next.",
        "page": paginate(request, with_counts(list_stores(request.actor))),
        "conflict_count": list_conflicts(request.actor, status="open").count(),
    }
    return render_page(request, "memory/stores.html", context)


@page(Can.MANAGE)
def new_store(request: PageRequest) -> HttpResponse:
    form = bind(request, StoreForm)
    if form.is_valid():
        with service_errors(form):
            store = stores.create_store(actor=request.actor, fields=form.cleaned_data)
            return redirect_to(request, "memory:rules", store.pk, message="Store created.")
    return render_form(request, form, "New store", submit="Create store", breadcrumbs=trail(request))


@page(Can.MANAGE)
def edit_store(request: PageRequest, store_id: str) -> HttpResponse:
    store = access_store(request.actor, store_id)
    form = bind_edit(request, StoreForm, initial=model_to_dict(store))
    if form.is_valid():
        with service_errors(form):
            stores.update_store(
                actor=request.actor, store_id=store_id, fields=only_changed(form, form.cleaned_data)
            )
            return redirect_to(request, "memory:store", store_id, message="Store saved.")
    return render_page(request, "memory/settings.html", store_frame(request, store) | {"form": form})


@page(Can.MANAGE)
def delete_store(request: PageRequest, store_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        stores.delete_store(actor=request.actor, store_id=store_id)
        return redirect_to(request, "memory:stores", message="Store deleted.")

    store = access_store(request.actor, store_id)
    return confirm(
        request,
        delete,
        title=f"Delete the store “{store}”?",
        consequence="Its memories, its ledger and its memory rules go with it, for good.",
        state=state_of(StoreForm(initial=model_to_dict(store))),
        breadcrumbs=trail(request, store),
    )
