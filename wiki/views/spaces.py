import re
from dataclasses import asdict

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse

from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.core.search import word_pattern
from naturali.core.text import shorten
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed, state_of
from naturali.web.pages import PageRequest, crumb, page, paginate, redirect_to, render_form, render_page
from wiki.forms.filters import SearchForm
from wiki.forms.spaces import SpaceForm
from wiki.models import Page, Space
from wiki.selectors.pages import search_pages
from wiki.selectors.scopes import describe_scopes
from wiki.services import spaces

EXCERPT_LENGTH = 200


@page()
def list_spaces(request: PageRequest) -> HttpResponse:
    size = Count("pages", filter=~Q(pages__status=Page.Status.SUPERSEDED))
    rows = list(visible(Space, request.actor).annotate(size=size).order_by("name"))
    pages = visible(Page, request.actor).exclude(status=Page.Status.SUPERSEDED)
    context = {"title": "Wiki", "spaces": rows, "scopes": describe_scopes(request.actor, rows)}
    return render_page(request, "wiki/spaces.html", context | _listing(request, pages, "Search the wiki"))


@page()
def show_space(request: PageRequest, space_id: str) -> HttpResponse:
    space = access(Space, request.actor, space_id)
    context = {
        "title": space.name,
        "space": space,
        "scope": describe_scopes(request.actor, [space])[space.pk],
        "breadcrumbs": [crumb(request, "Wiki", "wiki:spaces")],
    }
    return render_page(
        request, "wiki/space.html", context | _listing(request, space.pages.all(), "Search this space")
    )


@page(Can.MANAGE)
def new_space(request: PageRequest) -> HttpResponse:
    form = bind(request, SpaceForm, actor=request.actor)
    if form.is_valid():
        with service_errors(form):
            space = spaces.create_space(actor=request.actor, fields=form.space_fields)
            return redirect_to(request, "wiki:space", space.pk, message="Space created.")
    crumbs = [crumb(request, "Wiki", "wiki:spaces")]
    return render_form(request, form, "New space", submit="Create space", breadcrumbs=crumbs)


@page(Can.MANAGE)
def edit_space(request: PageRequest, space_id: str) -> HttpResponse:
    space = access(Space, request.actor, space_id)
    form = bind_edit(request, SpaceForm, actor=request.actor, initial=_initial(space))
    if form.is_valid():
        with service_errors(form):
            spaces.update_space(
                actor=request.actor, space_id=space.pk, fields=only_changed(form, form.space_fields)
            )
            return redirect_to(request, "wiki:space", space.pk, message="Space saved.")
    return render_form(request, form, "Space settings", breadcrumbs=space_crumbs(request, space))


@page(Can.MANAGE)
def delete_space(request: PageRequest, space_id: str) -> HttpResponse:
    space = access(Space, request.actor, space_id)

    def proceed() -> HttpResponse:
        spaces.delete_space(actor=request.actor, space_id=space.pk)
        return redirect_to(request, "wiki:spaces", message="Space deleted.")

    return confirm(
        request,
        proceed,
        title=f"Delete “{space}”?",
        consequence="Only an empty space can be deleted.",
        state=state_of(SpaceForm(request.actor, initial=_initial(space))),
        breadcrumbs=space_crumbs(request, space),
    )


def _initial(space: Space) -> dict[str, object]:
    return {"name": space.name, "type": space.type, **asdict(space.scope)}


def space_crumbs(request: PageRequest, space: Space | None) -> list[tuple[str, str]]:
    crumbs = [crumb(request, "Wiki", "wiki:spaces")]
    if space:
        crumbs.append(crumb(request, space, "wiki:space", space.pk))
    return crumbs


def _listing(request: PageRequest, pages: QuerySet[Page], placeholder: str) -> dict[str, object]:
    search = SearchForm(request.GET, placeholder)
    query = search.chosen.get("q", "")
    found = search_pages(pages, query).select_related("space").order_by("status", "-updated_at", "id")
    if query:
        shown = paginate(request, found)
        excerpts = {item.pk: _excerpt(item.body, query) for item in shown}
    else:
        shown, excerpts = paginate(request, found.defer("body")), {}
    return {"search": search, "query": query, "page": shown, "excerpts": excerpts}


def _excerpt(body: str, query: str) -> str:
    """The text from the line where the first word of the query stands."""
    word = re.search(word_pattern(query.split()[0]), body)
    found = word.start() if word else 0
    start = max(body.rfind("\n", 0, found) + 1, found - EXCERPT_LENGTH // 2)
    return shorten(body[start:], EXCERPT_LENGTH)
