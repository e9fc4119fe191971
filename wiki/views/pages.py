"""Notes and documents. A page that is a rule has views of its own."""

from collections.abc import Callable

from django.http import HttpResponse

from naturali.core.access import access
from naturali.core.actor import Can
from naturali.core.errors import NotFound
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, action, crumb, page, redirect_to, render_form, render_page
from wiki.models import Page, Space
from wiki.selectors import describe_scopes
from wiki.services import pages
from wiki.views.forms import PageForm
from wiki.views.history import changes_since
from wiki.views.spaces import space_crumbs

FORM_TEMPLATE = "wiki/page_form.html"


@page()
def show_page(request: PageRequest, page_id: str) -> HttpResponse:
    note = access(Page, request.actor, page_id)
    if note.type == Page.Type.RULE or note.space is None:
        return redirect_to(request, "wiki:rule", note.pk)
    context = {
        "title": note.title,
        "note": note,
        "latest": note.revisions.defer("body").get(version=note.version),
        "scope": describe_scopes(request.actor, [note.space])[note.space.pk],
        "breadcrumbs": space_crumbs(request, note.space),
    }
    return render_page(request, "wiki/page.html", context)


@page(Can.MANAGE)
def new_page(request: PageRequest, space_id: str) -> HttpResponse:
    space = access(Space, request.actor, space_id)
    form = bind(request, PageForm, actor=request.actor, initial={"space_id": space.pk})
    if form.is_valid():
        with service_errors(form):
            note = pages.create_page(actor=request.actor, fields=form.cleaned_data)
            return redirect_to(request, "wiki:page", note.pk, message="Page created.")
    crumbs = space_crumbs(request, space)
    return render_form(
        request, form, "New page", template=FORM_TEMPLATE, breadcrumbs=crumbs, submit="Create page"
    )


@page(Can.MANAGE)
def edit_page(request: PageRequest, page_id: str) -> HttpResponse:
    return _revise(request, page_id, pages.update_page, "Edit page", submit="Save")


@page(Can.MANAGE)
def supersede_page(request: PageRequest, page_id: str) -> HttpResponse:
    subtitle = "This becomes a new page. The old one leaves search and recall, and points here."
    return _revise(
        request, page_id, pages.supersede_page, "Supersede page", submit="Supersede", subtitle=subtitle
    )


@action(Can.MANAGE)
def preview_page(request: PageRequest) -> HttpResponse:
    return render_page(request, "wiki/_page_preview.html", {"body": request.POST.get("body", "")})


@page(Can.MANAGE)
def delete_page(request: PageRequest, page_id: str) -> HttpResponse:
    note = _access_note(request, page_id)

    def proceed() -> HttpResponse:
        pages.delete_page(actor=request.actor, page_id=note.pk)
        return redirect_to(request, "wiki:space", note.space_id, message="Page deleted.")

    consequence = "The page and its history are gone for good, and agents no longer recall it."
    crumbs = _crumbs(request, note)
    return confirm(request, proceed, title=f"Delete “{note}”?", consequence=consequence, breadcrumbs=crumbs)


def _revise(
    request: PageRequest, page_id: str, save: Callable[..., Page], title: str, **words: str
) -> HttpResponse:
    note = _access_note(request, page_id)
    initial = {name: getattr(note, name) for name in ("title", "body", "space_id", "type")}
    form = bind(request, PageForm, actor=request.actor, initial=initial | {"expected_version": note.version})
    theirs = None
    if form.is_valid():
        with service_errors(form):
            saved = save(actor=request.actor, page_id=note.pk, fields=form.cleaned_data)
            return redirect_to(request, "wiki:page", saved.pk, message="Page saved.")
        note.refresh_from_db()
        if (opened := form.cleaned_data["expected_version"]) not in (None, note.version):
            # They now see the other edit, so saving again replaces it knowingly.
            theirs = changes_since(request.actor, note, opened)
            form.data = {**request.POST.dict(), "expected_version": note.version}
    crumbs = _crumbs(request, note)
    return render_form(
        request, form, title, template=FORM_TEMPLATE, breadcrumbs=crumbs, theirs=theirs, **words
    )


def _access_note(request: PageRequest, page_id: str) -> Page:
    note = access(Page, request.actor, page_id)
    if note.type == Page.Type.RULE:
        raise NotFound("This page is a rule. Open it under Rules.")
    return note


def _crumbs(request: PageRequest, note: Page) -> list[tuple[str, str]]:
    return [*space_crumbs(request, note.space), crumb(request, note, "wiki:page", note.pk)]
