"""Buttons that act on a rule or a page: on the version that their user saw, or not at all."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse

from naturali.web import guard
from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, redirect_to, render_form
from wiki.forms.guard import VersionForm, changes_since
from wiki.models import Page
from wiki.selectors.revisions import last_editor, retirement


def explain_retirement(request: PageRequest, subject: Page) -> HttpResponse:
    messages.warning(request, f"{retirement(subject)} Nothing was changed.")
    route = "wiki:rule" if subject.type == Page.Type.RULE else "wiki:page"
    return redirect_to(request, route, subject.pk)


def act_on_version(
    request: PageRequest,
    subject: Page,
    proceed: Callable[[int | None], HttpResponse],
    *,
    title: str,
    consequence: str,
    submit: str,
    breadcrumbs: list[tuple[str, str]],
    is_destructive: bool = False,
) -> HttpResponse:
    """`proceed` if the page that was posted showed the current version. Otherwise ask, with what changed."""
    form = bind(request, VersionForm, initial={"expected_version": subject.version})
    if form.is_valid():
        seen = form.cleaned_data["expected_version"]
        if seen in (None, subject.version):
            with service_errors(form):
                return proceed(seen)
        else:
            guard.stop(form, changes_since(request.actor, subject, seen, []), last_editor(subject))
            form.data = request.POST.dict() | {"expected_version": subject.version}
    return render_form(
        request,
        form,
        title,
        subtitle=consequence,
        submit=submit,
        breadcrumbs=breadcrumbs,
        is_destructive=is_destructive,
    )
