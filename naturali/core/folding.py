"""One spelling for text that people would call the same."""

import re
import unicodedata
from typing import Literal

_ACCENTS_AND_INVISIBLES = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufe00-\ufe0f\ufeff]")
_LOOKALIKES = str.maketrans(
    {"’": "'", "‘": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)
# Where it can, a piece ends before a character that joins with none before it.
_PIECE = re.compile(r".{1,500}+[^\x00-\x7f\u3001\u3002\u4e00-\u9fff]{0,500}+", re.DOTALL)


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """For text of any length. Python's own takes the square of the length of a run of accents."""
    if text.isascii():
        return text
    return "".join([unicodedata.normalize(form, piece) for piece in _PIECE.findall(text)])


def fold(text: str) -> str:
    """Without case, accents and typographic variants."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS_AND_INVISIBLES.sub("", normalize("NFKD", text).casefold())
    return normalize("NFC", plain).translate(_LOOKALIKES)
