"""Someone who has just signed in by a link may have lost their password, so may set one without it."""

from datetime import timedelta

from django.http import HttpRequest

from naturali.core import clock

WINDOW = timedelta(minutes=15)
_SESSION_KEY = "may_reset_password_until"


def allow_reset(request: HttpRequest) -> None:
    request.session[_SESSION_KEY] = (clock.now() + WINDOW).timestamp()


def may_reset(request: HttpRequest) -> bool:
    return bool(clock.now().timestamp() < request.session.get(_SESSION_KEY, 0))


def end_reset(request: HttpRequest) -> None:
    request.session.pop(_SESSION_KEY, None)
