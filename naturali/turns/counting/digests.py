"""How names and values stand in the record. Stored rows depend on every detail here."""

from typing import Any

from naturali.core.crypto import digest
from naturali.core.text import canonical_json
from naturali.turns.facts import spelling
from naturali.turns.models import DIGEST_LENGTH


def of_tool(project_id: str, tenant: str, name: str) -> str:
    return _digest(project_id, tenant, name)


def of_end_user(project_id: str, tenant: str, end_user: str) -> str:
    return _digest(project_id, tenant, end_user) if end_user else ""


def of_name(project_id: str, argument: str) -> str:
    return _digest(project_id, argument)


def of_value(tool_digest: str, argument: str, value: Any) -> str:
    return _digest(tool_digest, argument, spelling(value))


def _digest(*parts: str) -> str:
    return digest(canonical_json(parts))[:DIGEST_LENGTH]
