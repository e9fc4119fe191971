"""`{{secret:sec_…}}` in a tool's address and headers: resolved at call time, and never shown."""

import json
import re
from typing import Any
from urllib.parse import quote, quote_plus

from naturali.agents.models import Tool
from naturali.core.crypto import decrypt
from naturali.core.text import clean_text

PLACEHOLDER = re.compile(r"\{\{\s*secret:\s*([^}\s]*)\s*\}\}")
HIDDEN = "[secret]"


def named_secret_ids(endpoint: dict[str, Any]) -> set[str]:
    texts = [endpoint.get("url", ""), *(endpoint.get("headers") or {}).values()]
    return {id for text in texts for id in PLACEHOLDER.findall(text)}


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
    in_json = json.dumps(value)[1:-1]
    in_urls = (quote(value, safe=""), quote(value), quote_plus(value))
    for spelling in (value, *in_urls, in_json, in_json.replace("/", "\\/")) if value else ():
        text = text.replace(spelling, HIDDEN)
    return text
