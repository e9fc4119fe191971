import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from naturali.core.outages import as_outage
from naturali.server.health import find_trouble
from naturali.web.pages import is_htmx


def healthz(request: HttpRequest) -> JsonResponse:
    if trouble := find_trouble():
        return JsonResponse({"status": trouble}, status=503)
    return JsonResponse({"status": "ok"})


def server_error(request: HttpRequest) -> HttpResponse:
    """Names an outage. Drawn without the request, because the menus around a page need the database."""
    outage = as_outage(sys.exception())
    if outage is None:
        return defaults.server_error(request)
    if is_htmx(request):
        return HttpResponse(outage.message, content_type="text/plain; charset=utf-8", status=outage.status)
    page = render_to_string("errors/error.html", {"title": "That did not work", "subtitle": outage.message})
    return HttpResponse(page, status=outage.status)
