from dataclasses import replace

from django.db.models import QuerySet

from naturali.core import sql
from naturali.core.access import visible
from naturali.core.actor import Actor, Can, Role
from naturali.core.errors import NotFound
from naturali.projects.models import ApiKey, Membership, Project, User


def user_actor(user: User, project_id: str) -> Actor:
    """The user within a project. To an outsider the project does not exist."""
    role = _role_of(user, project_id)
    if role is None:
        raise _no_project(project_id)
    return Actor("user", user.id, str(user), project_id, role, user.is_superadmin)


def key_actor(key: ApiKey, project_id: str) -> Actor:
    if key.user is not None:
        return replace(user_actor(key.user, project_id), key_id=key.id)
    if key.project_id != project_id:
        raise NotFound(f"This key has no project with the id {project_id[:64]}. It works only in its own.")
    agent_ids = None if key.agent_ids is None else frozenset(key.agent_ids)
    return Actor("api_key", key.id, key.name, project_id, key.role, agent_ids=agent_ids, key_id=key.id)


def _role_of(user: User, project_id: str) -> str | None:
    if user.is_superadmin:
        exists = sql.column("SELECT id FROM projects_project WHERE id = %s", [project_id])
        return Role.OWNER.value if exists else None
    statement = (
        "SELECT role FROM projects_membership WHERE user_id = %s AND project_id = %s AND NOT is_pending"
    )
    return next(iter(sql.column(statement, [user.pk, project_id])), None)


def _no_project(project_id: str) -> NotFound:
    return NotFound(f"You have no project with the id {project_id[:64]}.")


def user_projects(user: User) -> QuerySet[Project]:
    if user.is_superadmin:
        return Project.objects.all()
    return Project.objects.filter(memberships__user=user, memberships__is_pending=False)


def access_project(actor: Actor, need: Can = Can.READ) -> Project:
    actor.require(need)
    return Project.objects.get(pk=actor.project_id)


def list_members(actor: Actor) -> QuerySet[Membership]:
    return visible(Membership, actor).select_related("user").order_by("-created_at")


def access_member(actor: Actor, user_id: str) -> Membership:
    for membership in list_members(actor).filter(user_id=user_id):
        return membership
    raise NotFound(f"This project has no member with the id {user_id[:64]}.")
