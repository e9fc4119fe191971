"""Guesses are counted by account and not by address: behind a proxy, everyone has the same address."""

from datetime import timedelta

from django.contrib.auth import authenticate

from naturali.core import clock
from naturali.core.crypto import digest
from naturali.core.errors import ServiceError
from naturali.projects.models import User
from naturali.web.models import PasswordAttempt

MAX_ATTEMPTS = 10
WINDOW_MINUTES = 15


class TooManyAttempts(ServiceError):
    status = 429
    default_code = "TOO_MANY_ATTEMPTS"


def check_password(email: str, password: str) -> User | None:
    """The user, if the password is theirs. Unknown emails are throttled alike, so that none is given away."""
    PasswordAttempt.objects.filter(created_at__lte=clock.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
    # Written before it is counted, so that parallel guesses see each other.
    attempt = PasswordAttempt.objects.create(email_hash=digest(email.lower()))
    attempts = PasswordAttempt.objects.filter(email_hash=attempt.email_hash)
    if attempts.count() > MAX_ATTEMPTS:
        attempt.delete()
        raise TooManyAttempts(
            f"Too many wrong passwords for this email. Try again in {WINDOW_MINUTES} minutes."
        )
    user = authenticate(username=email, password=password)
    if user:
        attempts.delete()
    return user
