"""`{{secret:sec_…}}` in a tool's address and headers: resolved at call time, and never shown."""

import json
import re
from typing import Any
from urllib.parse import quote

from naturali.agents.models import Tool
from naturali.core.crypto import decrypt

PLACEHOLDER = re.compile(r"\{\{\s*secret:\s*([^}\s]*)\s*\}\}")
HIDDEN = "[secret]"


def named_secret_ids(*settings: Any) -> set[str]:
    return set(PLACEHOLDER.findall(json.dumps(settings)))


class ToolSecrets:
    def __init__(self, tool: Tool) -> None:
        self._values = {secret.id: decrypt(secret.encrypted_value) for secret in tool.secrets.all()}

    def fill(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: self._values[match[1]], template)

    def fill_headers(self, headers: dict[str, str] | None) -> dict[str, str]:
        return {name: self.fill(value) for name, value in (headers or {}).items()}

    def hide(self, text: str) -> str:
        """A server may echo what we sent, and its reply goes to the model and the trace."""
        for value in self._values.values():
            text = hide_secret(text, value)
        return text


def hide_secret(text: str, value: str) -> str:
    for spelling in (value, quote(value, safe=""), json.dumps(value)[1:-1]) if value else ():
        text = text.replace(spelling, HIDDEN)
    return text
