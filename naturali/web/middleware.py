from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import trigger_client_event

from naturali.core.errors import Invalid, NotFound, ServiceError
from naturali.projects.models import User
from naturali.projects.selectors.accounts import may_use_password
from naturali.web import guard
from naturali.web.pages import View, is_htmx
from naturali.web.templatetags.ui import tone

CONTENT_SECURITY_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
ERROR_TITLES = {403: "You cannot do that here", 404: "Not found", 429: "Please wait"}
WITHOUT_PASSWORD = "signed_in_without_password"  # a key in the session


def end_password_sessions(get_response: View) -> View:
    """Middleware. A session that a password opened lasts only while that account may use one."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if settings.NATURALI_OIDC and not _is_api(request) and not request.session.get(WITHOUT_PASSWORD):
            user = request.user
            if isinstance(user, User) and not may_use_password(user):
                logout(request)
        return get_response(request)

    return middleware


class PageMiddleware:
    """What holds for every page: how errors look, security headers, and what htmx needs."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if _is_api(request):
            return self.get_response(request)
        # PostgreSQL cannot even compare a NUL, so a filter that holds one would be a server error.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            response: HttpResponseBase = _refusal(request, Invalid("The address holds a NUL character."))
        else:
            response = self.get_response(request)
        if is_htmx(request):
            response = _adapt_to_htmx(request, response)
        elif request.method == "POST" and _asks_to_sign_in(response):
            # The form's own address may take only a POST, so signing in leads back to the page that held it.
            response = _sign_in_and_return_to(_back_url(request) or request.get_full_path())
        if not (settings.DEBUG and response.status_code == 500):  # Django's traceback page is all inline
            response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        patch_vary_headers(response, ["HX-Request"])
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, ServiceError) or _is_api(request):
            return None
        if isinstance(error, NotFound) and not is_htmx(request):
            with suppress(Invalid):
                if seen := guard.read_seen(request):
                    return _gone(request, guard.typed_texts(seen, request.POST))
        return _refusal(request, error)


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/v1/")


def _refusal(request: HttpRequest, error: ServiceError) -> HttpResponse:
    if is_htmx(request):
        return HttpResponse(error.message, content_type="text/plain; charset=utf-8", status=error.status)
    context = {
        "title": ERROR_TITLES.get(error.status, "That did not work"),
        "subtitle": error.message,
        "back_url": _back_url(request),
    }
    return render(request, "errors/error.html", context, status=error.status)


def _back_url(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(referrer, request.get_host()):
        return referrer
    return ""


def _gone(request: HttpRequest, typed: dict[str, str]) -> HttpResponse:
    subtitle = "It was deleted after you opened it, or you may no longer see it. Nothing was saved."
    context = {"title": "This is no longer here", "subtitle": subtitle, "typed": typed}
    return render(request, "errors/error.html", context, status=404)


def _asks_to_sign_in(response: HttpResponseBase) -> bool:
    return response.get("Location", "").startswith(f"{settings.LOGIN_URL}?next=")


def _sign_in_and_return_to(url: str) -> HttpResponse:
    return redirect_to_login(urlsplit(url)._replace(scheme="", netloc="").geturl())


def _adapt_to_htmx(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    if _asks_to_sign_in(response):
        # Followed as a redirect, the sign-in page would land inside a card.
        sign_in = _sign_in_and_return_to(request.headers.get("HX-Current-URL", "/"))
        return HttpResponse(status=401, headers={"HX-Redirect": sign_in["Location"]})
    if not any(response.has_header(name) for name in ("Location", "HX-Redirect", "HX-Refresh")):
        toasts = [
            {"text": str(note), "tone": tone(note.level_tag)} for note in messages.get_messages(request)
        ]
        if toasts:
            trigger_client_event(response, "toasts", {"items": toasts})
    return response
