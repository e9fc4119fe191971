"""What a page view needs: its actor, a reply that suits htmx, redirects and pagination."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from naturali.core.actor import Actor, Can
from naturali.projects.models import Project, User
from naturali.projects.selectors.projects import access_project, user_actor
from naturali.web.forms import status_of

M = TypeVar("M", bound=Model)
View = Callable[..., HttpResponseBase]
PAGE_SIZE = 50


class UserRequest(HttpRequest):
    user: User
    htmx: HtmxDetails


class PageRequest(UserRequest):
    actor: Actor
    project: Project


def page(need: Can = Can.READ, *, methods: Sequence[str] = ("GET", "HEAD", "POST")) -> Callable[[View], View]:
    """A page of the project that the URL names. The view receives the URL's other arguments."""

    def decorate(view: View) -> View:
        checked_view = require_http_methods(list(methods))(view)

        @login_required
        @wraps(view)
        def enter_project(request: Any, project_id: str, **arguments: Any) -> HttpResponseBase:
            request.actor = user_actor(request.user, project_id)
            request.project = access_project(request.actor, need)
            return checked_view(request, **arguments)

        return enter_project

    return decorate


def action(need: Can) -> Callable[[View], View]:
    """A page that only takes POST."""
    return page(need, methods=("POST",))


def render_page(
    request: HttpRequest,
    template: str,
    context: Mapping[str, Any] | None = None,
    *,
    fragment: str = "",
    status: int | None = None,
) -> HttpResponse:
    """The whole page, or `fragment` for htmx. A `form` with errors sets the status to 422 or 409."""
    form = (context or {}).get("form")
    if status is None and isinstance(form, BaseForm):
        status = status_of(form)
    if fragment and is_htmx(request):
        template = fragment
    return render(request, template, context, status=status)


def render_form(
    request: HttpRequest,
    form: BaseForm,
    title: str,
    *,
    template: str = "components/form_page.html",
    **context: Any,
) -> HttpResponse:
    """A page that is one form. It takes `subtitle`, `submit` and `breadcrumbs`, whose last is also Cancel."""
    return render_page(request, template, {"form": form, "title": title, **context})


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def project_url(request: PageRequest, name: str, *args: object) -> str:
    return reverse(name, args=[request.project.pk, *args])


def crumb(request: PageRequest, label: object, name: str, *args: object) -> tuple[str, str]:
    return str(label), project_url(request, name, *args)


def redirect_to(request: PageRequest, name: str, *args: object, message: str = "") -> HttpResponse:
    """Open another page of the project, with `message` as a toast."""
    if message:
        messages.success(request, message)
    url = project_url(request, name, *args)
    if is_htmx(request):
        return HttpResponseClientRedirect(url)
    return HttpResponseRedirect(url)


def redirect_back(request: PageRequest, name: str, *args: object, message: str) -> HttpResponse:
    """Like `redirect_to`, unless the page that sent the person here asked to have them back."""
    if wanted := next_page(request):
        messages.success(request, message)
        return HttpResponseRedirect(wanted)
    return redirect_to(request, name, *args, message=message)


def next_page(request: HttpRequest) -> str:
    """What `?next=` names, if that is one of our pages."""
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return wanted if is_ours else ""


def paginate(request: HttpRequest, rows: QuerySet[M], size: int = PAGE_SIZE) -> "Page[M]":
    return Paginator(rows, size).get_page(request.GET.get("page"))


def paginate_ids(request: HttpRequest, ids: Sequence[str], rows: QuerySet[M]) -> "Page[M]":
    """In the order of `ids`. Only the page's own rows are read."""
    shown: Page[Any] = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    by_id = rows.in_bulk(shown.object_list)
    shown.object_list = [by_id[id] for id in shown.object_list if id in by_id]
    return shown
