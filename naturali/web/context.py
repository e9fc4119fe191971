from functools import partial
from typing import Any

from django.http import HttpRequest

from naturali.core.actor import Can
from naturali.embeddings import embedder_problem
from naturali.projects.models import User
from naturali.projects.selectors.accounts import may_use_password
from naturali.projects.selectors.projects import user_projects
from naturali.web.navigation import build_navigation

PROJECTS_IN_SWITCHER = 8


def shell(request: HttpRequest) -> dict[str, Any]:
    """What base.html needs. Values are lazy, so that a fragment pays for none of them."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    project = getattr(request, "project", None)
    return {
        "project": project,
        "may_use_password": partial(may_use_password, user),
        "can": _permissions(request),
        "navigation": partial(build_navigation, request, project),
        "recent_projects": user_projects(user).order_by("-created_at")[:PROJECTS_IN_SWITCHER],
        "embedder_problem": embedder_problem,
    }


def _permissions(request: HttpRequest) -> dict[str, bool]:
    actor = getattr(request, "actor", None)
    if actor is None:
        return {}
    return {need.name.lower(): actor.can(need) for need in Can}
