from collections.abc import Collection

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from naturali.core.actor import GRANTS, Actor, Can, Role
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Conflict
from naturali.core.hooks import all_hooks
from naturali.core.single_sign_on import GroupRole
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
    check_against_group(membership, role)
    if role != membership.role:
        _keep_an_owner(membership)
        membership.group = membership.role_by_hand = ""
    set_role(actor, membership, role, keep_key_ids=keep_key_ids)
    return membership


@transaction.atomic
def remove_member(*, actor: Actor, user_id: str, keep_key_ids: Collection[str] = ()) -> None:
    membership = _access_for_change(actor, user_id)
    _keep_an_owner(membership)
    end_membership(actor, membership, keep_key_ids=keep_key_ids)


def set_role(
    actor: Actor,
    membership: Membership,
    role: str,
    *,
    keep_key_ids: Collection[str] = (),
    cause: Fields | None = None,
) -> None:
    """A change of role and all that follows from it, once it has been allowed. `cause` goes in the audit log."""
    if is_demotion(membership.role, role):
        revoke_keys_of(actor, membership.user_id, new_role=role, keep_ids=keep_key_ids)
    save_fields(membership, {"role": role})
    invitations_for(actor, membership.user.email).update(role=role)
    record_event(actor, "member.updated", membership.user, role=role, **(cause or {}))
    revoke_invitations_by(actor, membership.user_id, new_role=role)
    for hooks in all_hooks():
        hooks.after_member_is_changed(actor, membership.user_id)


def end_membership(
    actor: Actor, membership: Membership, *, keep_key_ids: Collection[str] = (), cause: Fields | None = None
) -> None:
    """As `set_role`, for a removal."""
    membership.delete()
    invitations_for(actor, membership.user.email).delete()
    record_event(actor, "member.removed", membership.user, **(cause or {}))
    revoke_invitations_by(actor, membership.user_id)
    revoke_keys_of(actor, membership.user_id, keep_ids=keep_key_ids)
    for hooks in all_hooks():
        hooks.after_member_is_changed(actor, membership.user_id)


def check_against_group(membership: Membership, role: str) -> None:
    """A role that is lowered by hand would be raised again at the next sign-in."""
    if is_demotion(membership.role, role) and is_held_by_group(membership):
        raise Conflict(
            f"{membership.user} is {membership.role} through the group “{membership.group}”. "
            "To lower that, take them out of the group at your sign-in provider.",
            code="ROLE_FROM_GROUP",
            field="role",
        )


def is_held_by_group(membership: Membership) -> bool:
    """Not once the operator's settings have stopped giving this role to that group."""
    config = settings.NATURALI_OIDC
    given = GroupRole(membership.group, membership.project_id, membership.role)
    return config is not None and given in config.group_roles


def has_owner(project_id: str) -> bool:
    return _owners(project_id).exists()


def is_demotion(old_role: str, new_role: str) -> bool:
    return GRANTS[new_role] < GRANTS[old_role]


def _access_for_change(actor: Actor, user_id: str) -> Membership:
    actor.require(Can.ADMINISTER)
    # Two owners who remove each other at once must not both succeed.
    Project.objects.select_for_update(no_key=True).get(pk=actor.project_id)
    membership = access_member(actor, user_id)
    actor.require_at_least(membership.role)
    return membership


def _keep_an_owner(leaving: Membership) -> None:
    if list(_owners(leaving.project_id)[:2]) == [leaving]:
        raise Conflict("A project needs an owner. Make someone else its owner first.", code="LAST_OWNER")


def _owners(project_id: str) -> QuerySet[Membership]:
    return Membership.objects.filter(project_id=project_id, role=Role.OWNER, is_pending=False)
