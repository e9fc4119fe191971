from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from naturali.api.rates import count_unknown_key, throttle_unknown_key
from naturali.projects.models import ApiKey, User
from naturali.projects.services.keys import authenticate_key


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User | None, ApiKey]:
        token = _bearer_token(request)
        throttle_unknown_key(token)
        if token and (key := authenticate_key(token)):
            return key.user, key
        count_unknown_key()
        if token:
            raise AuthenticationFailed("This API key is unknown. It may have been deleted.")
        raise AuthenticationFailed("Send an API key in the header “Authorization: Bearer nat_sk_…”.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def _bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return ""
    return token.strip()


class HasKey(BasePermission):
    """Roles are checked by services and selectors, which pages and plugins share."""

    def has_permission(self, request: Request, view: Any) -> bool:
        return request.auth is not None


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
