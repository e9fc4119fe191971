"""From a person whom the provider has signed in to their account."""

import logging

from django.contrib.auth.hashers import make_password
from django.db import transaction

from naturali.core import clock
from naturali.core.actor import Actor
from naturali.core.db import save_fields
from naturali.core.errors import Conflict, Forbidden, NotFound
from naturali.core.hooks import all_hooks
from naturali.core.single_sign_on import SingleSignOn
from naturali.projects.models import Identity, Membership, Project, User
from naturali.projects.services import groups, invitations
from naturali.projects.services.accounts import ensure_user
from naturali.projects.sso.claims import Person

logger = logging.getLogger(__name__)


def sign_in(*, config: SingleSignOn, person: Person, keep_keys: bool = False) -> User:
    """The account, brought in line with the provider. `keep_keys` is as for the operator's link."""
    groups.warn_of_missing_projects(config, person.groups)  # first, as that may be why they are refused
    with transaction.atomic():
        user = _known_account(person) or _first_sign_in(config, person, keep_keys=keep_keys)
        _follow_address(user, person.email)
        if user.email == person.email:
            invitations.accept_all(user)
        groups.follow_groups(config, user, person.groups)
        is_admitted = _is_admitted(config, person, user)
        if is_admitted:
            Identity.objects.filter(user=user).update(confirmed_at=clock.now())
    if not is_admitted:  # only now, or the refusal would undo the loss of their groups
        raise _no_access(person)
    return user


def account_to_hand_over(config: SingleSignOn, person: Person) -> User | None:
    """The unverified account that this sign-in would take from whoever has held it so far."""
    user = User.objects.filter(email=person.email, is_verified=False).first()
    is_known = Identity.objects.filter(issuer=person.issuer, subject=person.subject).exists()
    if is_known or not _is_admitted(config, person, user):
        return None
    return user


@transaction.atomic
def relink(*, email: str) -> None:
    """The operator's word that whoever next signs in with this address is the account's own person."""
    if not Identity.objects.filter(user=_account_at(email)).update(subject=""):
        raise NotFound(f"{email} has never used single sign-on.")


@transaction.atomic
def move_account(*, email: str, new_email: str) -> None:
    """For the operator, to free an address that now belongs to somebody else."""
    user, new_email = _account_at(email), new_email.strip().lower()
    if User.objects.filter(email=new_email).exists():
        raise Conflict(f"There is an account for {new_email} already.")
    # They were meant for the address, which keeps its links.
    user.memberships.filter(is_pending=True).delete()
    _change_address(user, new_email)


def _account_at(email: str) -> User:
    user = User.objects.select_for_update(no_key=True).filter(email=email.strip().lower()).first()
    if user is None:
        raise NotFound(f"There is no account for {email}.")
    return user


def _known_account(person: Person) -> User | None:
    identity = Identity.objects.filter(issuer=person.issuer, subject=person.subject).first()
    if identity is None:
        return None
    return User.objects.select_for_update(no_key=True).get(pk=identity.user_id)


def _first_sign_in(config: SingleSignOn, person: Person, *, keep_keys: bool) -> User:
    # Not by `lock_account`, which would make a superadmin of whoever reaches an empty installation first.
    user, _ = User.objects.select_for_update(no_key=True).get_or_create(
        email=person.email, defaults={"password": make_password(None)}
    )
    _refuse_reassigned_address(user, person)
    if not _is_admitted(config, person, user):
        raise _no_access(person)
    if not (user.is_verified and user.name):  # an unverified account's name may be a stranger's choice
        save_fields(user, {"name": person.name})
    Identity.objects.update_or_create(
        user=user, defaults={"issuer": person.issuer, "subject": person.subject}
    )
    return ensure_user(person.email, keep_keys=keep_keys)


def _refuse_reassigned_address(user: User, person: Person) -> None:
    """An identity at an earlier provider is no obstacle: the operator chose to change providers."""
    others = Identity.objects.filter(user=user, issuer=person.issuer).exclude(
        subject__in=["", person.subject]
    )
    if others.exists():
        raise Forbidden(
            f"The account for {person.email} belongs to another of the provider’s users, who had that address "
            "before. Ask whoever runs this server to run “naturali relink-account”."
        )


def _follow_address(user: User, email: str) -> None:
    if user.email == email:
        return
    if User.objects.filter(email=email).exists():
        logger.warning("The account %s keeps its address: another account has its new one.", user.id)
        return
    _change_address(user, email)


def _change_address(user: User, email: str) -> None:
    old_email = user.email
    save_fields(user, {"email": email})
    for project_id in user.memberships.order_by("project_id").values_list("project_id", flat=True):
        for hooks in all_hooks():
            hooks.after_address_is_changed(Actor.system(project_id, "Single sign-on"), old_email, email)


def _is_admitted(config: SingleSignOn, person: Person, user: User | None) -> bool:
    """A public provider signs in the whole world, so somebody here must have asked for this person."""
    return (
        config.lists_domain_of(person.email)
        or (user is not None and user.is_superadmin)
        or Membership.objects.filter(user=user, is_pending=False).exists()
        or invitations.open_invitations(person.email).exists()
        or Project.objects.filter(pk__in=config.roles_for(person.groups)).exists()
    )


def _no_access(person: Person) -> Forbidden:
    return Forbidden(
        f"{person.email} has no access to any project here. Ask an admin of your team’s project to invite you."
    )
