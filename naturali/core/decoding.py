"""From a file's bytes to its text. The detecting is chardet's alone: people correct it, and we never do."""

from typing import NamedTuple

import chardet

from naturali.core.errors import Invalid

# What can be chosen is also all that is detected: on short files, fewer candidates make better guesses.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 with a byte order mark",
    "ascii": "ASCII",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, little-endian",
    "utf-16-be": "UTF-16, big-endian",
    "utf-32": "UTF-32",
    "utf-32-le": "UTF-32, little-endian",
    "utf-32-be": "UTF-32, big-endian",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO-8859-2)",
    "gb18030": "Chinese, simplified (GB18030)",
    "big5hkscs": "Chinese, traditional (Big5)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "koi8-u": "Cyrillic (KOI8-U)",
    "cp866": "Cyrillic (DOS 866)",
    "cp1253": "Greek (Windows-1253)",
    "iso8859-7": "Greek (ISO-8859-7)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "iso2022_jp_2": "Japanese (ISO-2022-JP)",
    "cp949": "Korean (Windows-949, EUC-KR)",
    "cp874": "Thai (Windows-874)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp1252": "Western (Windows-1252)",
    "iso8859-15": "Western (ISO-8859-15)",
    "mac-roman": "Western (Mac Roman)",
    "cp850": "Western (DOS 850)",
}
_SELF_EVIDENT = {"utf-8", "utf-8-sig", "ascii", "utf-16", "utf-32"}


class Decoded(NamedTuple):
    text: str
    encoding: str  # a key of ENCODINGS

    @property
    def encoding_name(self) -> str:
        return ENCODINGS[self.encoding]

    @property
    def is_doubtful(self) -> bool:
        """Whether the same bytes would make sense in another encoding too."""
        return self.encoding not in _SELF_EVIDENT


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """In the encoding that a person chose, or else the detected one. A byte that does not fit becomes "�"."""
    if not encoding:
        encoding = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            include_encodings=ENCODINGS,
            prefer_superset=False,
            compat_names=False,
        )["encoding"]
    if encoding is None:
        message = (
            "This is not text, but perhaps a Word, Excel, PDF or zip file. Save it as a text file first."
        )
        raise Invalid(message, field="content")
    return Decoded(data.decode(encoding, errors="replace"), encoding)
