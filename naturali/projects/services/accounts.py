from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from naturali.core import clock
from naturali.core.crypto import digest
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Forbidden, Invalid, NotFound
from naturali.core.ids import new_id
from naturali.projects.models import Invitation, SignInLink, User
from naturali.projects.selectors.accounts import may_use_password

SIGN_IN_LINK_LIFETIME = timedelta(hours=24)


def lock_account(email: str) -> User:
    """The account with this address, made without a password if there is none. The first is superadmin."""
    email = email.strip().lower()
    if user := User.objects.select_for_update(no_key=True).filter(email=email).first():
        return user
    is_first = not User.objects.exists()
    return save_fields(User(password=make_password(None), is_superadmin=is_first), {"email": email})


@transaction.atomic
def ensure_user(email: str, *, keep_keys: bool = False) -> User:
    """The account, on the word of the operator or of their sign-in provider. Nobody else may ask."""
    user = lock_account(email)
    if not user.is_verified:
        _hand_over(user, keep_keys=keep_keys)
    return user


def _hand_over(user: User, *, keep_keys: bool) -> None:
    """Anyone could have opened this account by inviting its address, so their ways in end here."""
    user.set_unusable_password()  # which ends every session too
    save_fields(user, {"is_verified": True})
    if not keep_keys:
        user.api_keys.all().delete()
    pending = user.memberships.filter(is_pending=True)
    Invitation.objects.filter(email=user.email, project__in=pending.values("project")).delete()
    pending.update(is_pending=False)


def update_account(*, user: User, fields: Fields) -> User:
    return save_fields(user, fields)


def require_passwords(user: User) -> None:
    if not may_use_password(user):
        raise Forbidden("This account has no password here: it signs in through single sign-on.")


def set_password(*, user: User, password: str) -> None:
    require_passwords(user)
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from None
    user.set_password(password)
    user.save(update_fields=["password"])


def create_sign_in_token(*, user: User) -> str:
    """Whoever holds the token becomes this user, so only commands run on the server may hand one out."""
    token = new_id("link", 40)
    SignInLink.objects.filter(expires_at__lte=clock.now()).delete()
    SignInLink.objects.create(
        user=user, token_hash=digest(token), expires_at=clock.now() + SIGN_IN_LINK_LIFETIME
    )
    return token


def find_sign_in_link(token: str) -> SignInLink:
    link = SignInLink.objects.filter(token_hash=digest(token), expires_at__gt=clock.now()).first()
    if link is None:
        raise _spent()
    return link


@transaction.atomic
def redeem_sign_in_token(*, token: str, keep_keys: bool = False) -> User:
    """`keep_keys`: the holder says that they made the keys of this unverified account themselves."""
    link = find_sign_in_link(token)
    deleted, _ = SignInLink.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise _spent()
    return ensure_user(link.user.email, keep_keys=keep_keys)


def _spent() -> NotFound:
    return NotFound("This sign-in link was already used or has expired.")
