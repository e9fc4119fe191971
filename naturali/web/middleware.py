from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import trigger_client_event

from naturali.core.errors import Invalid, NotFound, ServiceError
from naturali.web import guard
from naturali.web.pages import is_htmx
from naturali.web.templatetags.ui import tone

CONTENT_SECURITY_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
ERROR_TITLES = {403: "You cannot do that here", 404: "Not found", 429: "Please wait"}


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


def _adapt_to_htmx(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    if response.get("Location", "").startswith(f"{settings.LOGIN_URL}?"):
        # Followed as a redirect, the sign-in page would land inside a card.
        address = urlsplit(request.headers.get("HX-Current-URL", "/"))
        open_page = address._replace(scheme="", netloc="").geturl()
        return HttpResponse(status=401, headers={"HX-Redirect": redirect_to_login(open_page)["Location"]})
    if not any(response.has_header(name) for name in ("Location", "HX-Redirect", "HX-Refresh")):
        toasts = [
            {"text": str(note), "tone": tone(note.level_tag)} for note in messages.get_messages(request)
        ]
        if toasts:
            trigger_client_event(response, "toasts", {"items": toasts})
    return response
