"""Links that let a person into a project. Whoever makes one sees it too."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import PEOPLE_ROLES, Actor, Can, may_grant
from naturali.core.crypto import digest
from naturali.core.db import save_fields
from naturali.core.errors import Conflict, Forbidden, Invalid, NotFound
from naturali.core.ids import new_id
from naturali.projects.audit import record_event
from naturali.projects.models import Invitation, Membership, User
from naturali.projects.selectors.projects import user_actor
from naturali.projects.services.accounts import lock_account, set_password

INVITATION_LIFETIME = timedelta(days=7)


def check_grant(actor: Actor, role: str) -> None:
    actor.require(Can.ADMINISTER)
    if role not in PEOPLE_ROLES:
        raise Invalid(f"A person's role is one of {', '.join(PEOPLE_ROLES)}.", field="role")
    actor.require_at_least(role)


def already_a_member(email: str) -> Conflict:
    return Conflict(f"{email} is already a member.", code="MEMBER_ALREADY_EXISTS", field="email")


def invitations_for(actor: Actor, email: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(project_id=actor.project_id, email=email)


@transaction.atomic
def invite(*, actor: Actor, email: str, role: str) -> tuple[Invitation, str]:
    """The invitation and its token, which is not stored. It replaces any earlier one for this address."""
    check_grant(actor, role)
    email, token = email.strip().lower(), new_id("invite", 40)
    membership = _membership_of(actor, email)
    if membership.filter(is_pending=False).exists():
        raise already_a_member(email)
    for earlier in invitations_for(actor, email):
        actor.require_at_least(earlier.role)
        earlier.delete()
    membership.update(role=role)
    invitation = Invitation(
        project_id=actor.project_id,
        invited_by=actor.id,
        token_hash=digest(token),
        expires_at=clock.now() + INVITATION_LIFETIME,
    )
    save_fields(invitation, {"email": email, "role": role})
    record_event(actor, "invitation.created", invitation, role=role)
    return invitation, token


@transaction.atomic
def revoke_invitation(*, actor: Actor, invitation_id: str) -> None:
    invitation = access(Invitation, actor, invitation_id, Can.ADMINISTER)
    actor.require_at_least(invitation.role)
    _revoke(actor, invitation)


def revoke_invitations_by(actor: Actor, inviter_id: str, *, new_role: str = "") -> None:
    """Those that a person or key could no longer make. They hold the links, and could let themselves back in."""
    for invitation in Invitation.objects.filter(project_id=actor.project_id, invited_by=inviter_id):
        if not (new_role and may_grant(new_role, invitation.role)):
            _revoke(actor, invitation)


def find_invitation(token: str) -> Invitation:
    invitation = Invitation.objects.filter(token_hash=digest(token), expires_at__gt=clock.now()).first()
    if invitation is None:
        raise NotFound("This invitation was already used, was revoked or has expired. Ask for a new one.")
    return invitation


def opens_new_account(invitation: Invitation) -> bool:
    """The inviter sees the link too, so it never opens an account that has been used or reaches further."""
    user = User.objects.filter(email=invitation.email).first()
    if user is None:
        return True
    return not (
        user.last_login
        or user.has_usable_password()
        or user.is_verified
        or user.is_superadmin
        or user.api_keys.exists()
        or user.memberships.filter(is_pending=False).exists()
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
    _join(invitation, user)
    return user


def open_invitations(email: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(email=email, expires_at__gt=clock.now())


def accept_all(user: User) -> None:
    """For someone who has just proved their address, which says more than holding a link does."""
    for invitation in open_invitations(user.email).order_by("project_id"):
        _join(invitation, user)


def _join(invitation: Invitation, user: User) -> None:
    Membership.objects.update_or_create(
        project=invitation.project,
        user=user,
        defaults={"is_pending": False},
        create_defaults={"role": invitation.role},
    )
    record_event(user_actor(user, invitation.project_id), "invitation.accepted", user, role=invitation.role)
    invitation.delete()


def _revoke(actor: Actor, invitation: Invitation) -> None:
    # Left behind, a pending membership would come into force when the operator verifies the address.
    _membership_of(actor, invitation.email).filter(is_pending=True).delete()
    record_event(actor, "invitation.revoked", invitation)
    invitation.delete()


def _membership_of(actor: Actor, email: str) -> QuerySet[Membership]:
    return Membership.objects.filter(project_id=actor.project_id, user__email=email)
