"""Which ways in an account has."""

from django.conf import settings

from naturali.core import clock
from naturali.projects.models import Identity, User


def uses_provider(user: User) -> bool:
    return settings.NATURALI_OIDC is not None and Identity.objects.filter(user=user).exists()


def may_use_password(user: User) -> bool:
    """Not once the provider signs them in: a password would outlive whatever they lose there."""
    return settings.NATURALI_PASSWORDS and not uses_provider(user)


def are_keys_paused(user: User) -> bool:
    """We hear of a lost group or a closed account only at a sign-in, so account keys need a recent one."""
    config = settings.NATURALI_OIDC
    if config is None or config.key_lifetime is None:
        return False
    return Identity.objects.filter(user=user, confirmed_at__lte=clock.now() - config.key_lifetime).exists()
