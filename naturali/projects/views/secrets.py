from django.http import HttpResponse

from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.projects.forms.secrets import SecretChangeForm, SecretForm
from naturali.projects.models import Secret
from naturali.projects.services import secrets
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed
from naturali.web.pages import PageRequest, crumb, page, paginate, redirect_to, render_form, render_page


@page(Can.ADMINISTER)
def list_secrets(request: PageRequest) -> HttpResponse:
    rows = paginate(request, visible(Secret, request.actor).order_by("name"))
    return render_page(request, "projects/settings/secrets.html", {"title": "Secrets", "page": rows})


@page(Can.ADMINISTER)
def new_secret(request: PageRequest) -> HttpResponse:
    form = bind(request, SecretForm)
    if form.is_valid():
        with service_errors(form):
            secrets.create_secret(actor=request.actor, fields=form.cleaned_data)
            return redirect_to(request, "settings:secrets", message="Secret saved.")
    return render_form(request, form, "New secret", breadcrumbs=_trail(request))


@page(Can.ADMINISTER)
def edit_secret(request: PageRequest, secret_id: str) -> HttpResponse:
    secret = access(Secret, request.actor, secret_id)
    form = bind_edit(request, SecretChangeForm, initial={"name": secret.name})
    if form.is_valid():
        with service_errors(form):
            fields = {name: value for name, value in only_changed(form, form.cleaned_data).items() if value}
            secrets.update_secret(actor=request.actor, secret_id=secret_id, fields=fields)
            return redirect_to(request, "settings:secrets", message="Secret saved.")
    return render_form(request, form, secret.name, breadcrumbs=_trail(request))


@page(Can.ADMINISTER)
def delete_secret(request: PageRequest, secret_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        secrets.delete_secret(actor=request.actor, secret_id=secret_id)
        return redirect_to(request, "settings:secrets", message="Secret deleted.")

    title = f"Delete the secret “{access(Secret, request.actor, secret_id)}”?"
    return confirm(
        request,
        delete,
        title=title,
        consequence="Its value cannot be recovered.",
        breadcrumbs=_trail(request),
    )


def _trail(request: PageRequest) -> list[tuple[str, str]]:
    return [crumb(request, "Secrets", "settings:secrets")]
