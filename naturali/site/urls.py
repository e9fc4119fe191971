from django.urls import URLResolver, include, path, re_path

from naturali.api.errors import unknown_route
from naturali.notifications.views import stop_emails
from naturali.site import reference
from naturali.site.demo.handler import extract_facts
from naturali.site.health import healthz, server_error

PROJECT_PAGES = [
    "naturali.site.overview.urls",
    "approvals.urls",
    "wiki.urls",
    "wiki.signals.urls",
    "naturali.site.traces.urls",
    "memory.urls",
    "naturali.site.agents.urls",
    "naturali.site.project_settings.urls",
    "naturali.notifications.urls",
    "naturali.site.plugins.urls",
    "naturali.site.transcripts.urls",
    "naturali.site.erase.urls",
    "naturali.site.demo.urls",
]
PROJECT_API = [
    "naturali.site.doors.urls",
    "naturali.site.transcripts.api",
    "naturali.site.api.urls",
    "naturali.notifications.api",
    "memory.api.urls",
    "memory.ingestion.api",
    "wiki.api.urls",
    "wiki.signals.api",
    "approvals.api.urls",
    "naturali.site.plugins.api",
    "naturali.site.erase.api",
]


def _under(prefix: str, modules: list[str]) -> list[URLResolver]:
    return [path(prefix, include(module)) for module in modules]


handler500 = server_error

urlpatterns = [
    *_under("v1/projects/<str:project_id>/", PROJECT_API),
    path("v1/", include("naturali.site.api.projects")),
    path("v1/openapi.json", reference.openapi_document, name="openapi"),
    re_path(r"^v1(?:/|$)", unknown_route),
    *_under("p/<project_id>/", PROJECT_PAGES),
    path("", include("naturali.site.accounts.urls")),
    path("stop-emails/<str:token>", stop_emails, name="stop-emails"),
    path("reference", reference.browse, name="reference"),
    path("demo/facts", extract_facts, name="demo-handler"),
    path("healthz", healthz),
]
