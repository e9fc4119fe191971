import base64
import hashlib

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from naturali.core.errors import Conflict


def digest(text: str) -> str:
    """For tokens and keys that we only compare. Tokens are long and random, so a fast hash is enough."""
    return hashlib.sha256(text.encode()).hexdigest()


def encrypt(value: str) -> str:
    return _cipher().encrypt(value.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        message = (
            "A stored secret was encrypted under another secret key. Restore that key, or enter it again."
        )
        raise Conflict(message, code="SECRET_UNREADABLE") from None


def _cipher() -> MultiFernet:
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    derived = (salted_hmac("naturali.secrets", "", key, algorithm="sha256").digest() for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])
