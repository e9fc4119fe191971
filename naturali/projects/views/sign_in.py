"""Ways in. A link is spent only by a POST, because mail scanners and chat previews open links too."""

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from naturali.core.errors import Forbidden, NotFound
from naturali.projects.forms.accounts import HandOverForm, NewAccountForm, SignInForm
from naturali.projects.forms.roles import ROLE_HINTS
from naturali.projects.models import Invitation, User
from naturali.projects.selectors.accounts import may_use_password
from naturali.projects.services import accounts, invitations
from naturali.projects.views import recovery, sessions
from naturali.web.forms import bind, service_errors
from naturali.web.pages import next_page, render_form, render_page
from naturali.web.throttle import check_password


def sign_in(request: HttpRequest) -> HttpResponse:
    has_signed_out = "signed-out" in request.GET
    context = {"title": "Sign in", "submit": "Sign in", "has_signed_out": has_signed_out}
    context |= _provider_button(next_page(request), ask_again=has_signed_out or request.user.is_authenticated)
    form = _password_form(request, SignInForm)
    if form and form.is_valid():
        user = check_password(**form.cleaned_data)
        if user is None:
            form.add_error(None, _describe_mismatch())
        elif not may_use_password(user):
            form.add_error(None, "This account now uses single sign-on. Continue with the button above.")
        else:
            login(request, user)
            return redirect(next_page(request) or "start")
    return render_page(request, "projects/accounts/sign_in.html", context | {"form": form})


def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    try:
        user = accounts.find_sign_in_link(token).user
    except NotFound:
        if request.user.is_authenticated:
            return redirect("start")
        raise
    form = bind(request, HandOverForm, user=user)
    had_password = user.has_usable_password() and may_use_password(user)
    if form.is_valid():
        user = accounts.redeem_sign_in_token(token=token, **form.cleaned_data)
        sessions.start_without_password(request, user)
        recovery.allow_reset(request)
        if had_password:
            return redirect("account-password")
        return redirect(next_page(request) or "start")
    subtitle = f"This link signs you in once, as {user.email}."
    if had_password and not user.is_verified:
        subtitle += " It ends the account’s old password and sessions, and you then choose a new password."
    return render_form(
        request, form, "Welcome", template="projects/accounts/entry.html", subtitle=subtitle, submit="Sign in"
    )


def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find_invitation(token)
    user = _signed_in_as(request, invitation.email)
    context = {"title": f"Join {invitation.project}", "submit": "Join the project"}
    form: forms.Form | None
    if user:
        form = bind(request, forms.Form)
    elif settings.NATURALI_PASSWORDS and not invitations.opens_new_account(invitation):
        return redirect_to_login(request.path)
    else:
        form = _password_form(request, NewAccountForm)
        context |= _provider_button(request.path, ask_again=request.user.is_authenticated)
    if form and form.is_valid():
        with service_errors(form):
            login(request, invitations.accept_invitation(token=token, user=user, **form.cleaned_data))
            return redirect("overview:home", invitation.project_id)
    subtitle = _describe(invitation, request)
    return render_page(
        request, "projects/accounts/entry.html", context | {"form": form, "subtitle": subtitle}
    )


def _describe_mismatch() -> str:
    """The same for every address. An invited account's password ends at its first single sign-on."""
    text = "That email and password do not match."
    if settings.NATURALI_OIDC:
        text += f" If you have ever signed in with {settings.NATURALI_OIDC.name}, use the button above."
    return text


def _describe(invitation: Invitation, request: HttpRequest) -> str:
    text = f"{invitation.email} is invited as {invitation.role}. {ROLE_HINTS[invitation.role]}"
    if isinstance(request.user, User) and request.user.email != invitation.email:
        text += f" You are signed in as {request.user.email}, which is another address."
    return text


def _signed_in_as(request: HttpRequest, email: str) -> User | None:
    if isinstance(request.user, User) and request.user.email == email:
        return request.user
    return None


def _password_form(request: HttpRequest, form_class: type[forms.Form]) -> forms.Form | None:
    if settings.NATURALI_PASSWORDS:
        return bind(request, form_class)
    if request.method == "POST":
        raise Forbidden("Passwords are switched off on this server. Use single sign-on.")
    return None


def _provider_button(wanted: str, *, ask_again: bool) -> dict[str, str]:
    if settings.NATURALI_OIDC is None:
        return {}
    url = sessions.provider_url(wanted, ask_again=ask_again)
    return {"provider_url": url, "provider_name": settings.NATURALI_OIDC.name}
