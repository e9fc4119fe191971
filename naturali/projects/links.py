from django.conf import settings
from django.urls import reverse

from naturali.projects.models import User
from naturali.projects.services.accounts import create_sign_in_token


def public_url(path: str) -> str:
    return str(settings.NATURALI_PUBLIC_URL + path)


def sign_in_url(user: User) -> str:
    return public_url(reverse("sign-in-link", args=[create_sign_in_token(user=user)]))


def invitation_url(token: str) -> str:
    return public_url(reverse("invitation", args=[token]))
