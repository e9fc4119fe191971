import secrets
import string

ALPHABET = string.ascii_letters + string.digits
ID_LENGTH = 32  # the column width: a prefix, an underscore and 16 characters


def new_id(prefix: str, length: int = 16) -> str:
    return f"{prefix}_{''.join(secrets.choice(ALPHABET) for _ in range(length))}"
