from collections.abc import Callable, Sequence

from django import forms
from django.http import HttpResponse

from naturali.web import guard
from naturali.web.forms import Form, bind, service_errors
from naturali.web.pages import PageRequest, render_form


def confirm(
    request: PageRequest,
    proceed: Callable[[], HttpResponse],
    *,
    title: str,
    consequence: str,
    breadcrumbs: list[tuple[str, str]],
    submit: str = "Delete",
    state: guard.State | None = None,
    carry: Sequence[str] = (),
) -> HttpResponse:
    """Ask on GET and `proceed` on POST. If the service refuses, the page says why.

    It asks again if the question, its consequence or the `state` of its subject has changed meanwhile.
    For a button on another page, `carry` names the values that it posts.
    """
    form = bind(request, Form)
    for name in carry:
        form.fields[name] = forms.CharField(required=False, widget=forms.HiddenInput)
    shown = guard.facts({"Question": title, "Effect": consequence})
    shown.update(state or {})
    guard.watch(request, form, shown)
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
