from django.conf import settings
from django.urls import reverse

from naturali.projects.models import User
from naturali.projects.services.accounts import create_sign_in_token


def sign_in_url(user: User) -> str:
    return str(settings.NATURALI_PUBLIC_URL + reverse("sign-in-link", args=[create_sign_in_token(user=user)]))


def invitation_url(token: str) -> str:
    return str(settings.NATURALI_PUBLIC_URL + reverse("invitation", args=[token]))
