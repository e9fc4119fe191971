"""One spelling for text that people would call the same."""

import re
import unicodedata

_ACCENTS_AND_INVISIBLES = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufe00-\ufe0f\ufeff]")
_LOOKALIKES = str.maketrans(
    {"’": "'", "‘": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)


def fold(text: str) -> str:
    """Without case, accents and typographic variants."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS_AND_INVISIBLES.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain).translate(_LOOKALIKES)
