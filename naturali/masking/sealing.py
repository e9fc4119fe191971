"""For what waits to become turns. A value may be known for a secret only by another row, so all of it is encrypted."""

import json
from typing import Any

from naturali.core.crypto import decrypt, encrypt

_SEALED = "sealed"


def sealed(value: dict[str, Any]) -> dict[str, str]:
    return {_SEALED: encrypt(json.dumps(value))}


def opened(stored: dict[str, Any]) -> dict[str, Any]:
    """One that was stored in the clear is returned as it is. Raises `Conflict` under another secret key."""
    if _SEALED not in stored:
        return stored
    value: dict[str, Any] = json.loads(decrypt(stored[_SEALED]))
    return value
