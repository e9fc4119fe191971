"""How names and values stand in the record. Stored rows depend on every detail here."""

from typing import Any

from naturali.core.crypto import digest
from naturali.core.text import canonical_json
from naturali.masking.kinds import STAND_IN
from naturali.masking.stand_ins import fingerprints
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


def of_masked_value(project_id: str, tool_digest: str, argument: str, real: Any) -> str:
    """It takes the secret key, and a backtest gets the same from the value's stand-in."""
    return _of_fingerprint(tool_digest, argument, fingerprints(project_id, spelling(real))[0])


def forms_of_value(project_id: str, tool_digest: str, argument: str, value: Any) -> list[str]:
    """To look it up by, whether or not it was masked when it was counted. The likeliest comes first."""
    plain = of_value(tool_digest, argument, value)
    if stand_in := STAND_IN.fullmatch(str(value).strip()):
        return [_of_fingerprint(tool_digest, argument, stand_in["fingerprint"]), plain]
    masked = (
        _of_fingerprint(tool_digest, argument, each) for each in fingerprints(project_id, spelling(value))
    )
    return [plain, *masked]


def _of_fingerprint(tool_digest: str, argument: str, fingerprint: str) -> str:
    return _digest(tool_digest, argument, "masked", fingerprint)


def _digest(*parts: str) -> str:
    return digest(canonical_json(parts))[:DIGEST_LENGTH]
