from django.db import transaction

from naturali.core.actor import Actor, Can, Role
from naturali.core.db import Fields, save_fields
from naturali.core.hooks import all_hooks
from naturali.projects.audit import record_event
from naturali.projects.models import Membership, Project, User
from naturali.projects.selectors.projects import access_project, user_actor


@transaction.atomic
def create_project(*, user: User, fields: Fields) -> Project:
    project = save_fields(Project(), fields)
    Membership.objects.create(project=project, user=user, role=Role.OWNER)
    record_event(user_actor(user, project.id), "project.created", project)
    return project


@transaction.atomic
def update_project(*, actor: Actor, fields: Fields) -> Project:
    project = save_fields(access_project(actor, Can.ADMINISTER), fields)
    record_event(actor, "project.updated", project, fields=sorted(fields))
    return project


@transaction.atomic
def delete_project(*, actor: Actor) -> None:
    project = access_project(actor, Can.OWN)
    for hooks in all_hooks():
        hooks.before_project_is_deleted(actor)
    project.delete()
