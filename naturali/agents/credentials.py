"""Credentials that were typed into an address or a header, instead of being named as a secret."""

import re
from typing import Any
from urllib.parse import unquote

from naturali.agents.models import Provider, Tool
from naturali.core.actor import Actor, Can
from naturali.masking.credentials import CREDENTIAL_NAME, IN_ADDRESS

HIDDEN = "[hidden]"
SHORTEST = 8  # of a value worth looking for in a tool's answer

_HARMLESS_HEADERS = {"accept", "accept-language", "content-type", "user-agent"}
_ONLY_A_SECRET = re.compile(r"(?:[A-Za-z]{1,10} )?\{\{[^{}]*\}\}")


def tool_as_seen_by(actor: Actor, tool: Tool) -> Tool:
    """To show, never to save. Whoever may edit a tool sees all of it, as they could send it anywhere."""
    if not actor.can(Can.MANAGE):
        tool.execute, tool.mcp = _hide_in_endpoint(tool.execute), _hide_in_endpoint(tool.mcp)
    return tool


def provider_as_seen_by(actor: Actor, provider: Provider) -> Provider:
    """To show, never to save."""
    if not actor.can(Can.ADMINISTER):
        provider.base_url = _hide_in_address(provider.base_url)
    return provider


def typed_credentials(endpoint: dict[str, Any]) -> list[str]:
    """Only what is plainly one: a tool's answer may rightly repeat a region, a version or an id."""
    found = [
        value.strip().rpartition(" ")[2]  # without the scheme, such as Bearer
        for name, value in (endpoint.get("headers") or {}).items()
        if re.fullmatch(CREDENTIAL_NAME, name, re.IGNORECASE) and "{{" not in value
    ]
    for match in IN_ADDRESS.finditer(endpoint.get("url", "")):
        user_and_password, parameter, _ = match.groups(default="")
        found += [unquote(user_and_password.rpartition(":")[2]), unquote(parameter)]
    return [value for value in found if len(value) >= SHORTEST]


def _hide_in_endpoint(endpoint: dict[str, Any] | None) -> dict[str, Any] | None:
    if not endpoint:
        return endpoint
    shown = endpoint | {"url": _hide_in_address(endpoint["url"])}
    if headers := endpoint.get("headers"):
        shown["headers"] = {name: _hide_in_header(name, value) for name, value in headers.items()}
    return shown


def _hide_in_header(name: str, value: str) -> str:
    if name.lower() in _HARMLESS_HEADERS or _ONLY_A_SECRET.fullmatch(value):
        return value
    return HIDDEN


def _hide_in_address(url: str) -> str:
    def hide(match: re.Match[str]) -> str:
        assert match.lastindex
        return match[0].removesuffix(match[match.lastindex]) + HIDDEN

    return IN_ADDRESS.sub(hide, url)
