from collections.abc import Callable

from django import forms
from django.http import HttpResponse

from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, render_form


def confirm(
    request: PageRequest,
    proceed: Callable[[], HttpResponse],
    *,
    title: str,
    consequence: str,
    breadcrumbs: list[tuple[str, str]],
    submit: str = "Delete",
) -> HttpResponse:
    """Ask on GET and `proceed` on POST. If the service refuses, the page says why."""
    form = bind(request, forms.Form)
    if form.is_valid():
        with service_errors(form):
            return proceed()
    return render_form(
        request,
        form,
        title,
        subtitle=consequence,
        breadcrumbs=breadcrumbs,
        submit=submit,
        is_destructive=True,
    )
