from django.db import IntegrityError, transaction

from naturali.core.actor import Actor, Can, Role
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Conflict
from naturali.core.hooks import all_hooks
from naturali.jobs import outbox
from naturali.projects.audit import record_event
from naturali.projects.erased_files import clean_files_after_commit
from naturali.projects.models import Membership, Project, User
from naturali.projects.selectors.projects import access_project, user_actor


@transaction.atomic
def create_project(*, user: User, fields: Fields) -> Project:
    project = save_fields(Project(), _tidied(fields))
    Membership.objects.create(project=project, user=user, role=Role.OWNER)
    record_event(user_actor(user, project.id), "project.created", project)
    return project


@transaction.atomic
def update_project(*, actor: Actor, fields: Fields) -> Project:
    project = save_fields(access_project(actor, Can.ADMINISTER), _tidied(fields))
    record_event(actor, "project.updated", project, fields=sorted(fields))
    return project


def _tidied(fields: Fields) -> Fields:
    if not isinstance(kinds := fields.get("masked_kinds"), list):
        return fields
    return {**fields, "masked_kinds": list(dict.fromkeys(kinds))}


def delete_project(*, actor: Actor) -> None:
    try:
        _delete_project(actor)
    except IntegrityError:  # on PostgreSQL, a row was added between our listing the rows and deleting them
        raise Conflict(
            "This project is in use. Stop its agents or revoke their keys, and try again."
        ) from None


@transaction.atomic
def _delete_project(actor: Actor) -> None:
    project = access_project(actor, Can.OWN)
    for hooks in all_hooks():
        hooks.before_project_is_deleted(actor)
    project.delete()
    outbox.withdraw_all(actor.project_id)
    clean_files_after_commit()
