from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from naturali.projects.forms.accounts import NameForm, PasswordForm, ProfileForm
from naturali.projects.selectors.accounts import uses_provider
from naturali.projects.services import accounts, keys
from naturali.projects.views import recovery
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit
from naturali.web.pages import UserRequest, render_form, render_page
from naturali.web.throttle import check_password

TEMPLATE = "projects/accounts/account.html"


@login_required
def edit_profile(request: UserRequest) -> HttpResponse:
    form = bind_edit(request, ProfileForm, initial=model_to_dict(request.user, list(ProfileForm.base_fields)))
    if form.is_valid():
        with service_errors(form):
            accounts.update_account(user=request.user, fields=form.cleaned_data)
            messages.success(request, "Account saved.")
            return redirect("account")
    return render_form(request, form, "Account", template=TEMPLATE)


@login_required
def change_password(request: UserRequest) -> HttpResponse:
    user, form = request.user, bind(request, PasswordForm)
    accounts.require_passwords(user)
    if not user.has_usable_password() or recovery.may_reset(request):
        del form.fields["current"]
    elif form.is_valid() and not check_password(user.email, form.cleaned_data["current"]):
        form.add_error("current", "That is not your current password.")
    if form.is_valid():
        with service_errors(form):
            accounts.set_password(user=user, password=form.cleaned_data["password"])
            update_session_auth_hash(request, user)
            recovery.end_reset(request)
            messages.success(request, "Password saved.")
            return redirect("account")
    return render_form(request, form, "Password", template=TEMPLATE, submit="Save password")


@login_required
def list_keys(request: UserRequest) -> HttpResponse:
    form, token = bind(request, NameForm), ""
    if form.is_valid():
        with service_errors(form):
            _, token = keys.create_account_key(user=request.user, **form.cleaned_data)
            form = NameForm()
    context: dict[str, object] = {"title": "Account keys", "form": form, "token": token}
    if settings.NATURALI_OIDC and uses_provider(request.user):
        context["key_lifetime"] = settings.NATURALI_OIDC.key_lifetime
    return render_page(
        request,
        "projects/accounts/keys.html",
        context | {"keys": request.user.api_keys.order_by("-created_at")},
    )


@login_required
@require_POST
def delete_key(request: UserRequest, key_id: str) -> HttpResponse:
    keys.delete_account_key(user=request.user, key_id=key_id)
    messages.success(request, "Key revoked.")
    return redirect("account-keys")
