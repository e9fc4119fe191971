from django.urls import URLResolver, include, path, re_path

from naturali.api import reference
from naturali.api.errors import unknown_route
from naturali.demo.views.handler import extract_facts
from naturali.notifications.views.emails import stop_emails
from naturali.projects.api.urls import outside_a_project
from naturali.server.views import healthz, metrics, server_error

PROJECT_PAGES = [
    "naturali.traces.urls.overview",
    "naturali.traces.urls.traces",
    "approvals.urls",
    "wiki.urls.pages",
    "wiki.urls.signals",
    "memory.urls",
    "naturali.agents.urls",
    "naturali.projects.urls.settings",
    "naturali.projects.urls.erasing",
    "naturali.notifications.urls.slack",
    "naturali.notifications.urls.webhooks",
    "naturali.plugin_host.urls",
    "naturali.doors.urls",
    "naturali.demo.urls",
]
PROJECT_API = [
    "naturali.doors.api.urls",  # before the agents', or `conversations/import` would be read as an id
    "naturali.projects.api.urls",
    "naturali.agents.api.urls",
    "naturali.traces.api",
    "naturali.notifications.api",
    "memory.api.urls",
    "wiki.api.urls",
    "approvals.api.urls",
    "naturali.plugin_host.api.urls",
]


def _under(prefix: str, modules: list[str]) -> list[URLResolver]:
    return [path(prefix, include(module)) for module in modules]


handler500 = server_error

urlpatterns = [
    *_under("v1/projects/<str:project_id>/", PROJECT_API),
    path("v1/", include(outside_a_project)),
    path("v1/openapi.json", reference.openapi_document, name="openapi"),
    re_path(r"^v1(?:/|$)", unknown_route),
    *_under("p/<project_id>/", PROJECT_PAGES),
    path("", include("naturali.projects.urls.accounts")),
    path("stop-emails/<str:token>", stop_emails, name="stop-emails"),
    path("reference", reference.browse, name="reference"),
    path("demo/facts", extract_facts, name="demo-handler"),
    path("healthz", healthz),
    path("metrics", metrics),
]
