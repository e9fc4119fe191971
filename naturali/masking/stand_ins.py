"""What is stored in place of a value, or of a digest that would give it away. Stored rows depend on every detail."""

import hmac
import re
from base64 import b32encode

from django.conf import settings

from naturali.masking.cards import digits_of
from naturali.masking.kinds import CARD, STAND_IN

Value = str | int | float


def stand_in_for(project_id: str, value: Value, label: str) -> str:
    """Such as `[card ending 1111 #k3f6x2ab]`.

    Values that a limit takes for the same have one fingerprint, and four more letters tell them apart.
    """
    text = text_of_value(value)
    folded = text.strip().casefold()
    mark = fingerprints(project_id, folded)[0]
    if value != folded:
        mark += f".{fingerprints(project_id, repr(value))[0][:4]}"
    if label == CARD:
        label += f" ending {digits_of(text)[-4:]}"
    return f"[{label} #{mark}]"


def without_fingerprints(text: str) -> str:
    """Such as `[card ending 1111]`, which nothing turns back or compares."""
    return STAND_IN.sub(lambda found: found[0].partition(" #")[0] + "]", text)


def in_words(text: str) -> str:
    """With "this card" and the like, which no figure or name can be read from."""
    return re.sub(rf"(?i:\b(?:card|number) )*{STAND_IN.pattern}", r"this \g<label>", text)


def text_of_value(value: Value) -> str:
    return value if isinstance(value, str) else str(int(value))


def fingerprints(project_id: str, text: str) -> list[str]:
    """Under the secret key, and then under each old one."""
    return [b32encode(mac).decode()[:8].lower() for mac in _macs(f"value {project_id} {text}")]


def keyed(digest: str) -> str:
    """Whoever has a plain digest can try every card number against it. This one takes the secret key too."""
    return forms_of(digest)[1]


def forms_of(digest: str) -> list[str]:
    """To look a digest up by, as it was stored plain unless its text held something masked."""
    return [digest, *(mac.hex()[: len(digest)] for mac in _macs(f"digest {digest}"))]


def _macs(text: str) -> list[bytes]:
    message = f"naturali.masking {text}".encode(errors="backslashreplace")
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return [hmac.digest(key.encode(), message, "sha256") for key in keys]
