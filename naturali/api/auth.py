from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from naturali.api.rates import count_unknown_key, throttle_unknown_key
from naturali.projects.models import ApiKey, User
from naturali.projects.selectors.accounts import are_keys_paused
from naturali.projects.services.keys import TOKEN_PREFIX, authenticate_key


class KeyAuthentication(BaseAuthentication):
    how_to_send = "Send an API key in the header “Authorization: Bearer nat_sk_…”."

    def authenticate(self, request: Request) -> tuple[User | None, ApiKey]:
        token = self.token_in(request)
        throttle_unknown_key(token)
        if token and (key := authenticate_key(token)):
            if key.user and are_keys_paused(key.user):
                raise AuthenticationFailed(
                    "This account key is paused until its holder signs in again through single sign-on. "
                    "For a program that runs by itself, use a project key."
                )
            return key.user, key
        count_unknown_key()
        if token:
            raise AuthenticationFailed("This API key is unknown. It may have been deleted.")
        raise AuthenticationFailed(self.how_to_send)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"

    def token_in(self, request: Request) -> str:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return ""
        return token.strip()


class AnthropicKeyAuthentication(KeyAuthentication):
    """Anthropic's clients send their key as `x-api-key`, their `auth_token` as a bearer token, or both."""

    how_to_send = "Send an API key in the header “x-api-key: nat_sk_…”, or as a bearer token."

    def token_in(self, request: Request) -> str:
        api_key = request.headers.get("x-api-key", "").strip()
        bearer = super().token_in(request)
        if api_key.startswith(TOKEN_PREFIX):  # the other may be Anthropic's own, left in the environment
            return api_key
        return bearer or api_key


class HasKey(BasePermission):
    """Roles are checked by services and selectors, which pages and plugins share."""

    def has_permission(self, request: Request, view: Any) -> bool:
        return request.auth is not None


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class AnthropicKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = AnthropicKeyAuthentication
    name = "anthropicApiKey"

    def get_security_requirement(self, auto_schema: Any) -> list[dict[str, list[Any]]]:
        return [{self.name: []}, {KeyScheme.name: []}]

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "apiKey", "in": "header", "name": "x-api-key"}
