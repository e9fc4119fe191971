import secrets
import string

ALPHABET = string.ascii_letters + string.digits
ID_LENGTH = 32  # the column width: a prefix, an underscore and 16 characters


def new_id(prefix: str, length: int = 16) -> str:
    number = secrets.randbelow(len(ALPHABET) ** length)  # one draw, as each is a system call
    letters = []
    for _ in range(length):
        number, place = divmod(number, len(ALPHABET))
        letters.append(ALPHABET[place])
    return f"{prefix}_{''.join(letters)}"
