"""From a file as it was saved to plain text."""

import codecs
import re
import unicodedata
from contextlib import suppress

from charset_normalizer import from_bytes

from naturali.core.errors import Invalid
from naturali.core.text import clean_text

_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_NOT_TEXT = {
    b"PK\x03\x04": "a Word, Excel or zip file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "a gzip file",
}


def decode(data: bytes) -> str:
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise Invalid(f"This is {kind}. Save it as a text file first.", field="content")
    with suppress(UnicodeError):
        encoding = _encoding(data)
        text = data.decode(encoding, "replace" if encoding == "utf-8" else "strict")
        if text.rstrip("\0").count("\0") <= 1:
            return text
    raise Invalid("This file is not text that we can read. Save it as UTF-8.", field="content")


def _encoding(data: bytes) -> str:
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return encoding
    if data.rstrip(b"\0").count(0) > len(data) / 4:
        return "utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le"
    # A UTF-8 file that was cut off or damaged in one place is still UTF-8 everywhere else.
    as_utf8 = data.decode(errors="replace")
    damaged, accented = as_utf8.count("\ufffd"), len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    return "utf-8" if damaged * 4 <= accented else _legacy_encoding(data)


def _legacy_encoding(data: bytes) -> str:
    # Detectors guess badly from a few accents, so mostly-ASCII text is taken to be Western.
    if re.search(rb"[\x80-\xff]{4}", data) and (guess := from_bytes(data).best()):
        return guess.encoding
    mac_letters = re.search(
        rb"[\x81\x8d\x8f\x90\x9d]|[a-z][\x87-\x8e\xd5][a-z]|\xd2[^\xd2\n]{1,200}\xd3", data
    )
    return "mac_roman" if mac_letters else "cp1252"


def tidy(text: str) -> str:
    """One kind of line end and of accent, without the invisible marks that editors leave."""
    text = re.sub(r"\r\r?\n|\r", "\n", clean_text(text))
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").rstrip("\x1a"))
