from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can, Role
from naturali.core.crypto import digest
from naturali.core.db import save_fields
from naturali.core.errors import Conflict, Forbidden, Invalid, NotFound
from naturali.core.ids import new_id
from naturali.projects.audit import record_event
from naturali.projects.models import Invitation, Membership, Project, User
from naturali.projects.selectors import access_member, user_actor
from naturali.projects.services.accounts import lock_account, set_password

INVITATION_LIFETIME = timedelta(days=7)
PEOPLE_ROLES = [role for role in Role if role != Role.AGENT]


@transaction.atomic
def add_member(*, actor: Actor, email: str, role: str) -> tuple[Membership, str]:
    """The membership and, if it is pending, its invitation's token.

    Anyone can open an account under an unused address, so the address alone admits only a verified one.
    """
    _check_grant(actor, role)
    user = lock_account(email)
    membership, added = Membership.objects.get_or_create(
        project_id=actor.project_id, user=user, defaults={"role": role, "is_pending": not user.is_verified}
    )
    if not added:
        raise Conflict(f"{user.email} is already a member.", code="MEMBER_ALREADY_EXISTS", field="email")
    record_event(actor, "member.added", user, role=role)
    return membership, invite(actor=actor, email=email, role=role)[1] if membership.is_pending else ""


@transaction.atomic
def change_role(*, actor: Actor, user_id: str, role: str) -> Membership:
    _check_grant(actor, role)
    membership = _access_for_change(actor, user_id)
    save_fields(membership, {"role": role})
    _keep_an_owner(actor)
    _invitations(actor, membership.user.email).update(role=role)
    record_event(actor, "member.updated", membership.user, role=role)
    return membership


@transaction.atomic
def remove_member(*, actor: Actor, user_id: str) -> None:
    membership = _access_for_change(actor, user_id)
    membership.delete()
    _keep_an_owner(actor)
    _invitations(actor, membership.user.email).delete()
    record_event(actor, "member.removed", membership.user)


@transaction.atomic
def invite(*, actor: Actor, email: str, role: str) -> tuple[Invitation, str]:
    """The invitation and its token, which is not stored."""
    _check_grant(actor, role)
    email, token = email.strip().lower(), new_id("invite", 40)
    if existing := Membership.objects.filter(project_id=actor.project_id, user__email=email).first():
        actor.require_at_least(existing.role)  # the link may set that member's first password
        if existing.is_pending:
            save_fields(existing, {"role": role})
    _invitations(actor, email).delete()
    invitation = Invitation(
        project_id=actor.project_id, token_hash=digest(token), expires_at=clock.now() + INVITATION_LIFETIME
    )
    save_fields(invitation, {"email": email, "role": role})
    record_event(actor, "invitation.created", invitation, role=role)
    return invitation, token


@transaction.atomic
def revoke_invitation(*, actor: Actor, invitation_id: str) -> None:
    invitation = access(Invitation, actor, invitation_id, Can.ADMINISTER)
    record_event(actor, "invitation.revoked", invitation)
    invitation.delete()


def find_invitation(token: str) -> Invitation:
    for invitation in Invitation.objects.filter(token_hash=digest(token), expires_at__gt=clock.now()):
        return invitation
    raise NotFound("This invitation was already used or has expired. Ask for a new one.")


def opens_new_account(invitation: Invitation) -> bool:
    """The inviter sees the link too, so it never opens an account that has been used or reaches further."""
    user = User.objects.filter(email=invitation.email).first()
    return user is None or not (
        user.last_login
        or user.has_usable_password()
        or user.is_verified
        or user.is_superadmin
        or user.api_keys.exists()
        or user.memberships.filter(is_pending=False).exclude(project_id=invitation.project_id).exists()
    )


@transaction.atomic
def accept_invitation(*, token: str, user: User | None, name: str = "", password: str = "") -> User:
    """Join as the signed-in `user`, or open the invited account with `name` and `password`."""
    invitation = find_invitation(token)
    if user is None or user.email != invitation.email:
        user = lock_account(invitation.email)  # or two projects' links could both open it
        if not opens_new_account(invitation):
            raise Forbidden(f"Sign in as {invitation.email} to accept this invitation.")
        save_fields(user, {"name": name})
        set_password(user=user, password=password)
    Membership.objects.update_or_create(
        project=invitation.project,
        user=user,
        defaults={"is_pending": False},
        create_defaults={"role": invitation.role},
    )
    record_event(user_actor(user, invitation.project_id), "invitation.accepted", user, role=invitation.role)
    invitation.delete()
    return user


def _invitations(actor: Actor, email: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(project_id=actor.project_id, email=email)


def _check_grant(actor: Actor, role: str) -> None:
    actor.require(Can.ADMINISTER)
    if role not in PEOPLE_ROLES:
        raise Invalid(f"A person's role is one of {', '.join(PEOPLE_ROLES)}.", field="role")
    actor.require_at_least(role)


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
