"""Finding a secret in what a server sends back, in the encodings that servers commonly apply."""

import base64
import re
from contextlib import suppress
from html.entities import codepoint2name
from urllib.parse import quote, unquote

HIDDEN = "[secret]"
SHORTEST_ENCODED = 6  # bytes: the Base64 or hex of a shorter value turns up by chance

# Lines of a wrapped block, then its last line. The characters may be percent-encoded or escaped for JSON.
_BASE64_RUN = re.compile(r"(?:[\w+/%\\-]{60,76}\r?\n)*[\w+/%\\-]+=*", re.ASCII)
_LINE_BREAK_OR_ESCAPE = re.compile(r"\r|\n|\\[rn]|\\")
_URL_SAFE = str.maketrans("-_", "+/")
_OWN_ESCAPES = {"\n": r"\\n", "\r": r"\\r", "\t": r"\\t", "'": "&apos;", " ": r"\+"}


class Echoes:
    def __init__(self, value: str) -> None:
        raw = value.encode()
        spellings = [_however_escaped(text) for text in (value, *_decoded(value))]
        self._base64: list[str] = []
        if len(raw) >= SHORTEST_ENCODED:
            spellings += [raw.hex(), raw.hex().upper()]
            self._base64 = [_within_base64(raw, offset) for offset in range(3)]
        self._pattern = re.compile("|".join(spellings))

    def hide(self, text: str) -> str:
        text = self._pattern.sub(HIDDEN, text)
        if self._is_encoded_in(text):
            text = _BASE64_RUN.sub(self._hide_run, text)
        return text

    def _hide_run(self, run: re.Match[str]) -> str:
        return HIDDEN if self._is_encoded_in(run[0]) else run[0]

    def _is_encoded_in(self, text: str) -> bool:
        plain = _LINE_BREAK_OR_ESCAPE.sub("", unquote(text)).translate(_URL_SAFE)
        return any(letters in plain for letters in self._base64)


def _however_escaped(text: str) -> str:
    """A pattern. Encoders leave letters and digits alone, but disagree on every other character."""
    return "".join(each if each.isascii() and each.isalnum() else _escapes_of(each) for each in text)


def _escapes_of(character: str) -> str:
    code = ord(character)
    percent = "".join(f"%{byte:02x}" for byte in character.encode())
    units = character.encode("utf-16-be").hex(" ", 2).split()
    escapes = [
        percent,
        quote(percent),  # encoded twice
        "".join(rf"\\u{unit}" for unit in units),
        f"&#0*{code};",
        f"&#x0*{code:x};",
    ]
    if code in codepoint2name:
        escapes.append(f"&{codepoint2name[code]};")
    if character in _OWN_ESCAPES:
        escapes.append(_OWN_ESCAPES[character])
    return rf"(?:(?i:{'|'.join(escapes)})|\\?{re.escape(character)})"


def _within_base64(raw: bytes, offset: int) -> str:
    """The letters that stand for `raw` whatever surrounds it, when it starts at this byte of a group of three."""
    letters = base64.b64encode(bytes(offset) + raw).decode()
    return letters[(offset * 8 + 5) // 6 : (offset + len(raw)) * 8 // 6]


def _decoded(value: str) -> list[str]:
    """For Basic authentication the secret is the Base64, and a server may repeat the password inside it."""
    with suppress(ValueError):
        text = base64.b64decode(value.removeprefix("Basic "), validate=True).decode()
        user, colon, password = text.partition(":")
        if colon and len(password or user) >= SHORTEST_ENCODED:
            return [password or user]
    return []
