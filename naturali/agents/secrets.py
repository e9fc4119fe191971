"""`{{secret:sec_…}}` in a tool's address and headers: resolved at call time, and never shown."""

import re
from typing import Any

from naturali.agents.credentials import typed_credentials
from naturali.agents.echoes import Echoes
from naturali.agents.models import Tool
from naturali.core.crypto import decrypt
from naturali.core.text import clean_text

PLACEHOLDER = re.compile(r"\{\{\s*secret:\s*([^}\s]*)\s*\}\}")


def named_secret_ids(endpoint: dict[str, Any]) -> set[str]:
    texts = [endpoint.get("url", ""), *(endpoint.get("headers") or {}).values()]
    return {id for text in texts for id in PLACEHOLDER.findall(text)}


class ToolSecrets:
    def __init__(self, tool: Tool) -> None:
        self._values = {secret.id: decrypt(secret.encrypted_value) for secret in tool.secrets.all()}
        values = {*self._values.values(), *typed_credentials(tool.execute or tool.mcp or {})}
        # The longest first, as one may be part of another.
        self._echoes = [Echoes(value) for value in sorted(values, key=len, reverse=True) if value]

    def fill(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._values[match[1]], template)

    def fill_headers(self, headers: dict[str, str] | None) -> dict[str, str]:
        return {name: self.fill(value) for name, value in (headers or {}).items()}

    def hide(self, text: str) -> str:
        """A server may echo what we sent, and its reply goes to the model and the trace."""
        for echoes in self._echoes:
            text = echoes.hide(text)
        return text

    def hide_within(self, value: Any) -> Any:
        """For parsed JSON, whose text could spell a secret with any escapes."""
        match value:
            case str():
                return clean_text(self.hide(value))
            case dict():
                return {self.hide_within(key): self.hide_within(item) for key, item in value.items()}
            case list() | tuple():
                return [self.hide_within(item) for item in value]
        return value


def hide_secret(text: str, value: str) -> str:
    return Echoes(value).hide(text) if value else text
