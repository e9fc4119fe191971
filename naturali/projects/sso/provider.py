"""The authorization code flow, by Authlib: discovery, state, PKCE, the nonce and the checks of the ID token.

Nothing of the provider is kept between requests. So the server starts without it, new keys count at once,
and a provider that is down is noticed here, before the browser is sent there.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client.errors import (
    InvalidIDTokenError,
    InvalidUserInfoError,
    MismatchingIssuerError,
)
from authlib.integrations.django_client import DjangoIntegration, DjangoOAuth2App, OAuth
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from naturali.core.db import release_connection
from naturali.core.errors import Busy, Forbidden, Invalid, UpstreamError
from naturali.core.single_sign_on import SingleSignOn
from naturali.core.text import shorten
from naturali.projects.sso import claims

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
CLOCK_SKEW_SECONDS = 120
_CLIENT_NAME = "sso"
# Anyone can start a sign-in, so a provider that hangs must not get to hold the threads that agents need.
_places = threading.BoundedSemaphore(max(settings.NATURALI_THREADS // 8, 1))


def begin(config: SingleSignOn, request: HttpRequest, *, next_page: str, ask_again: bool) -> str:
    """The provider's page to open. With `ask_again` it does not simply reuse its own session."""
    callback = settings.NATURALI_PUBLIC_URL + reverse("sso-callback")
    options = {}
    if ask_again:
        options["prompt"] = "select_account" if config.is_google else "login"
    with _talking_to(config) as client:
        attempt = client.create_authorization_url(callback, **options)
    client.save_authorize_data(request, redirect_uri=callback, next_page=next_page, **attempt)
    return str(attempt["url"])


def next_page_of(request: HttpRequest) -> str:
    """Where the sign-in that the provider is answering was to lead. Raises unless this browser began it."""
    attempt = DjangoIntegration(_CLIENT_NAME).get_state_data(request.session, request.GET.get("state"))
    if attempt is None:
        raise Invalid("This sign-in was not started in this browser, was used already or took too long.")
    return str(attempt["next_page"])


def finish(config: SingleSignOn, request: HttpRequest) -> claims.Person:
    if request.GET.get("error") == "access_denied":
        raise Forbidden("The sign-in was cancelled, or the provider does not let you use Naturali.")
    with _talking_to(config) as client:
        token = client.authorize_access_token(request, leeway=CLOCK_SKEW_SECONDS)
        if "id_token" not in token:  # Authlib has then checked nothing
            raise InvalidIDTokenError(description="The provider sent no ID token.")
        id_token, userinfo = token["userinfo"], {}
        if not claims.is_complete(config, id_token) and "userinfo_endpoint" in client.server_metadata:
            userinfo = dict(client.userinfo(token=token))
    return claims.read_person(config, id_token, userinfo)


@contextmanager
def _talking_to(config: SingleSignOn) -> Iterator[DjangoOAuth2App]:
    if not _places.acquire(blocking=False):
        raise Busy("Many people are waiting for the sign-in provider. Try again in a moment.")
    release_connection()
    try:
        yield _discover(config)
    except (requests.ConnectionError, requests.Timeout) as error:
        _log(config, error)
        raise UpstreamError("The sign-in provider does not answer. Try again in a few minutes.") from None
    except Exception as error:  # Authlib raises all kinds where a document lacks a field or has another shape
        _log(config, error)
        raise UpstreamError(
            "The sign-in provider’s answer could not be accepted. "
            "If it happens again, tell whoever runs this server: its log has the cause."
        ) from None
    finally:
        _places.release()


def _discover(config: SingleSignOn) -> DjangoOAuth2App:
    client = OAuth().register(
        _CLIENT_NAME,
        issuer=config.issuer,
        server_metadata_url=f"{config.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_id=config.client_id,
        client_secret=config.client_secret,
        client_kwargs={
            "scope": " ".join(config.scopes),
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    methods = client.load_server_metadata().get("token_endpoint_auth_methods_supported") or []
    if "client_secret_post" in methods and "client_secret_basic" not in methods:
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


def _log(config: SingleSignOn, error: Exception) -> None:
    cause = _describe(error).replace(config.client_secret, "[hidden]")
    logger.warning("Single sign-on with %s failed: %s", config.issuer, shorten(cause, 400))


def _describe(error: Exception) -> str:
    """Of the provider's own errors only the code: their descriptions may repeat what it was sent."""
    is_our_finding = isinstance(error, InvalidIDTokenError | InvalidUserInfoError | MismatchingIssuerError)
    if isinstance(error, AuthlibBaseError) and not is_our_finding:
        return f"it answered {error.error}"
    return f"{type(error).__name__}: {error}"
