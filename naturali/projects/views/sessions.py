"""Starting and ending a browser's session."""

from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth import login, logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from naturali.core import clock
from naturali.projects.models import User
from naturali.projects.selectors.accounts import uses_provider
from naturali.web.middleware import WITHOUT_PASSWORD


def start_without_password(request: HttpRequest, user: User) -> None:
    """On the word of the provider or the operator."""
    login(request, user)
    request.session[WITHOUT_PASSWORD] = True
    if settings.NATURALI_OIDC and uses_provider(user):
        # A moment and not a length, which every change to the session would start again.
        request.session.set_expiry(clock.now() + settings.NATURALI_OIDC.session_lifetime)


def provider_url(next_page: str, *, ask_again: bool) -> str:
    """For a link, as `form-action` would stop a form whose answer leads to the provider.

    It names the public host, where the provider sends the browser back to and the cookie has to be.
    """
    query = {"next": next_page, "again": "1" * ask_again}
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{settings.NATURALI_PUBLIC_URL}{reverse('sso-start')}?{given}".removesuffix("?")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    if settings.NATURALI_OIDC:
        return redirect(reverse("sign-in", query={"signed-out": "1"}))
    return redirect("sign-in")
