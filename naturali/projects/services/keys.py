from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import OperationalError, transaction

from naturali.core import clock, sql
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can, Role, may_grant
from naturali.core.crypto import digest
from naturali.core.db import save_fields
from naturali.core.errors import Forbidden, Invalid, NotFound
from naturali.core.ids import new_id
from naturali.core.models import NAME_LENGTH, ProjectModel
from naturali.core.text import shorten
from naturali.projects.audit import record_event
from naturali.projects.models import ApiKey, User
from naturali.projects.services.invitations import revoke_invitations_by

TOKEN_PREFIX = "nat_sk"
LAST_USED_PRECISION = timedelta(minutes=5)  # so that a request does not cost a write


@transaction.atomic
def create_project_key(
    *, actor: Actor, name: str, role: str, agents: Collection[ProjectModel] | None = None
) -> tuple[ApiKey, str]:
    """The key and its token, which is not stored. `agents`, which the actor has looked up, limits it to them."""
    actor.require(Can.ADMINISTER)
    if role not in Role.values:
        raise Invalid(f"A key's role is one of {', '.join(Role.values)}.", field="role")
    actor.require_at_least(role)
    key = ApiKey(
        project_id=actor.project_id,
        role=role,
        created_by=actor.id,
        created_by_name=shorten(actor.name, NAME_LENGTH),
        keeper_id=_person_behind(actor),
    )
    limit: dict[str, Any] = {}
    if agents is not None:
        _check_limit(role, agents)
        key.agent_ids = sorted({agent.id for agent in agents})
        limit = {"agent_ids": key.agent_ids, "limited_to": ", ".join(sorted(set(map(str, agents))))}
    key, token = _issue(key, name)
    record_event(actor, "api_key.created", key, role=role, **limit)
    return key, token


def _check_limit(role: str, agents: Collection[ProjectModel]) -> None:
    if role != Role.AGENT:
        raise Invalid(
            "Only a key with the role agent can be limited to agents: other roles reach what all agents share.",
            field="agent_ids",
        )
    if not agents:
        raise Invalid("Name at least one agent in agent_ids, or leave it out for all.", field="agent_ids")


def take_agent_off_keys(actor: Actor, agent_id: str) -> None:
    """For an agent that is being deleted. A key that has no other stays, and reaches nothing."""
    limited = visible(ApiKey, actor, Can.MANAGE).filter(agent_ids__isnull=False)
    for key in limited.select_for_update(no_key=True).order_by("pk"):
        if key.agent_ids and agent_id in key.agent_ids:
            key.agent_ids.remove(agent_id)
            key.save(update_fields=["agent_ids"])
            record_event(actor, "api_key.updated", key, fields=["agent_ids"])


@transaction.atomic
def delete_project_key(*, actor: Actor, key_id: str) -> None:
    key = access(ApiKey, actor, key_id, Can.ADMINISTER)
    actor.require_at_least(key.role)
    _revoke(actor, key)


def keys_lost_by(actor: Actor, user_id: str, *, new_role: str = "") -> list[ApiKey]:
    """The keys that a person could no longer make. Agents depend on `agent` keys, so those stay."""
    theirs = visible(ApiKey, actor, Can.ADMINISTER).filter(keeper_id=user_id).exclude(role=Role.AGENT)
    return [key for key in theirs.order_by("created_at") if not (new_role and may_grant(new_role, key.role))]


def may_keep_keys(actor: Actor, user_id: str) -> bool:
    """Nobody keeps their own: they would go on holding what they are giving up."""
    return actor.can(Can.OWN) and _person_behind(actor) != user_id


def revoke_keys_of(actor: Actor, user_id: str, *, new_role: str = "", keep_ids: Collection[str] = ()) -> None:
    """For a person who is being removed or demoted. A key that is kept passes to the owner who keeps it."""
    if keep_ids and not may_keep_keys(actor, user_id):
        raise Forbidden("Only an owner may keep a person's keys, and not their own.")
    for key_id in keep_ids:
        access(ApiKey, actor, key_id, Can.OWN)  # a mistyped id must not cost the key that was meant
    for key in keys_lost_by(actor, user_id, new_role=new_role):
        if key.id in keep_ids:
            save_fields(key, {"keeper_id": _person_behind(actor)})
            record_event(actor, "api_key.kept", key)
        else:
            _revoke(actor, key)


def create_account_key(*, user: User, name: str) -> tuple[ApiKey, str]:
    return _issue(ApiKey(user=user), name)


def delete_account_key(*, user: User, key_id: str) -> None:
    deleted, _ = user.api_keys.filter(pk=key_id).delete()
    if not deleted:
        raise NotFound("You have no such API key.")


def authenticate_key(token: str) -> ApiKey | None:
    statement = f"""
        SELECT {sql.columns(ApiKey, "api_key")}, {sql.columns(User, "holder")}
        FROM projects_apikey api_key LEFT JOIN projects_user holder ON holder.id = api_key.user_id
        WHERE api_key.token_hash = %s
    """
    values = sql.joined(statement, [digest(token)])
    key = sql.take(ApiKey, values)
    if key is None:
        return None
    key.user = sql.take(User, values)
    if key.last_used_at is None or clock.now() - key.last_used_at > LAST_USED_PRECISION:
        with suppress(OperationalError):  # reading goes on while the disk is full
            ApiKey.objects.filter(pk=key.pk).update(last_used_at=clock.now())
    return key


def _person_behind(actor: Actor) -> str | None:
    if actor.kind == "user":
        return actor.id
    return ApiKey.objects.filter(pk=actor.id).values_list("keeper_id", flat=True).first()


def _revoke(actor: Actor, key: ApiKey) -> None:
    record_event(actor, "api_key.deleted", key)
    revoke_invitations_by(actor, key.id)
    key.delete()


def _issue(key: ApiKey, name: str) -> tuple[ApiKey, str]:
    token = new_id(TOKEN_PREFIX, 40)
    return save_fields(key, {"name": name, "token_hash": digest(token), "token_hint": token[-4:]}), token
