from collections.abc import Collection

from django.db import transaction

from naturali.core.actor import GRANTS, Actor, Can, Role
from naturali.core.db import save_fields
from naturali.core.errors import Conflict
from naturali.projects.audit import record_event
from naturali.projects.models import Membership, Project
from naturali.projects.selectors.projects import access_member
from naturali.projects.services.accounts import lock_account
from naturali.projects.services.invitations import (
    already_a_member,
    check_grant,
    invitations_for,
    invite,
    revoke_invitations_by,
)
from naturali.projects.services.keys import revoke_keys_of


@transaction.atomic
def add_member(*, actor: Actor, email: str, role: str) -> tuple[Membership, str]:
    """The membership and, if it is pending, its invitation's token.

    Anyone can open an account under an unused address, so the address alone admits only a verified one.
    """
    check_grant(actor, role)
    user = lock_account(email)
    membership, added = Membership.objects.get_or_create(
        project_id=actor.project_id, user=user, defaults={"role": role, "is_pending": not user.is_verified}
    )
    if not added:
        raise already_a_member(user.email)
    record_event(actor, "member.added", user, role=role)
    if membership.is_pending:
        _, token = invite(actor=actor, email=email, role=role)
        return membership, token
    invitations_for(actor, user.email).delete()  # an earlier one has nothing left to give
    return membership, ""


@transaction.atomic
def change_role(*, actor: Actor, user_id: str, role: str, keep_key_ids: Collection[str] = ()) -> Membership:
    check_grant(actor, role)
    membership = _access_for_change(actor, user_id)
    if is_demotion(membership.role, role):
        revoke_keys_of(actor, user_id, new_role=role, keep_ids=keep_key_ids)
    save_fields(membership, {"role": role})
    _keep_an_owner(actor)
    invitations_for(actor, membership.user.email).update(role=role)
    record_event(actor, "member.updated", membership.user, role=role)
    revoke_invitations_by(actor, user_id, new_role=role)
    return membership


@transaction.atomic
def remove_member(*, actor: Actor, user_id: str, keep_key_ids: Collection[str] = ()) -> None:
    membership = _access_for_change(actor, user_id)
    membership.delete()
    _keep_an_owner(actor)
    invitations_for(actor, membership.user.email).delete()
    record_event(actor, "member.removed", membership.user)
    revoke_invitations_by(actor, user_id)
    revoke_keys_of(actor, user_id, keep_ids=keep_key_ids)


def is_demotion(old_role: str, new_role: str) -> bool:
    return GRANTS[new_role] < GRANTS[old_role]


def _access_for_change(actor: Actor, user_id: str) -> Membership:
    actor.require(Can.ADMINISTER)
    # Two owners who remove each other at once must not both succeed.
    Project.objects.select_for_update(no_key=True).get(pk=actor.project_id)
    membership = access_member(actor, user_id)
    actor.require_at_least(membership.role)
    return membership


def _keep_an_owner(actor: Actor) -> None:
    if not Membership.objects.filter(project_id=actor.project_id, role=Role.OWNER, is_pending=False).exists():
        raise Conflict("A project needs an owner. Make someone else its owner first.", code="LAST_OWNER")
