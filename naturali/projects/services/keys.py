from contextlib import suppress
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import QuerySet

from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can, Role
from naturali.core.crypto import digest
from naturali.core.db import save_fields
from naturali.core.errors import Invalid, NotFound
from naturali.core.ids import new_id
from naturali.core.prepared import prepared
from naturali.projects.audit import record_event
from naturali.projects.models import ApiKey, User
from naturali.projects.services.invitations import revoke_invitations_by

LAST_USED_PRECISION = timedelta(minutes=5)  # so that a request does not cost a write


@transaction.atomic
def create_project_key(*, actor: Actor, name: str, role: str) -> tuple[ApiKey, str]:
    """The key and its token, which is not stored."""
    actor.require(Can.ADMINISTER)
    if role not in Role.values:
        raise Invalid(f"A key's role is one of {', '.join(Role.values)}.", field="role")
    actor.require_at_least(role)
    key, token = _issue(ApiKey(project_id=actor.project_id, role=role), name)
    record_event(actor, "api_key.created", key, role=role)
    return key, token


@transaction.atomic
def delete_project_key(*, actor: Actor, key_id: str) -> None:
    key = access(ApiKey, actor, key_id, Can.ADMINISTER)
    actor.require_at_least(key.role)
    record_event(actor, "api_key.deleted", key)
    revoke_invitations_by(actor, key.id)
    key.delete()


def create_account_key(*, user: User, name: str) -> tuple[ApiKey, str]:
    return _issue(ApiKey(user=user), name)


def delete_account_key(*, user: User, key_id: str) -> None:
    deleted, _ = user.api_keys.filter(pk=key_id).delete()
    if not deleted:
        raise NotFound("You have no such API key.")


def authenticate_key(token: str) -> ApiKey | None:
    for key in _key_with(digest(token)):
        if key.last_used_at is None or clock.now() - key.last_used_at > LAST_USED_PRECISION:
            with suppress(OperationalError):  # reading goes on while the disk is full
                ApiKey.objects.filter(pk=key.pk).update(last_used_at=clock.now())
        return key
    return None


@prepared
def _key_with(token_hash: str) -> QuerySet[ApiKey]:
    return ApiKey.objects.select_related("user").filter(token_hash=token_hash)


def _issue(key: ApiKey, name: str) -> tuple[ApiKey, str]:
    token = new_id("nat_sk", 40)
    return save_fields(key, {"name": name, "token_hash": digest(token), "token_hint": token[-4:]}), token
