import ast
import json
import math
import re
import unicodedata
from typing import Any

import msgspec

from naturali.core.errors import Invalid
from naturali.core.folding import normalize

MAX_JSON_DEPTH = 64
_MAX_LITERAL_LENGTH = 100_000

_OPENS_JSON = re.compile(r'\s*([-\d"{\[]|true|false|null)')
_AS_TEXT = json.JSONEncoder(ensure_ascii=False)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_EXCERPT_END = re.compile(r'[\r\n"]')  # the quote, for the strings of JSON and CSV
_NOT_ASCII = re.compile(r"[^\x00-\x7f\ufeff]")


def clean_text(text: str) -> str:
    """Without what cannot be stored: PostgreSQL refuses NUL, and a lone surrogate has no UTF-8 form."""
    text = text.replace("\x00", "")
    return text if text.isascii() else text.encode(errors="ignore").decode()


def tidy(text: str) -> str:
    """One kind of line end and of accent, without the invisible marks that editors leave."""
    text = re.sub(r"\r\r?\n|\r", "\n", clean_text(text))
    return normalize("NFC", text.replace("\ufeff", "").rstrip("\x1a"))


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def spellings(name: str) -> list[str]:
    """As it is given, and then with each accent joined to its letter or apart from it. They look the same."""
    return list(dict.fromkeys([name, composed(name), unicodedata.normalize("NFD", name)]))


def telling_lines(text: str, count: int = 4, length: int = 120) -> list[str]:
    """Excerpts that show whether a file was read in the right encoding: those that are not plain ASCII."""
    excerpts: list[str] = []
    position = 0
    while len(excerpts) < count and (found := _NOT_ASCII.search(text, position)):
        start = max(position, found.start() - length // 2)
        before = _EXCERPT_END.split(text[start : found.start()])[-1]
        after = _EXCERPT_END.split(text[found.start() : found.start() + length // 2])[0]
        excerpts.append(before + after)
        position = found.start() + len(after)
    lines = excerpts or text[: count * length].splitlines()[:count]
    return [_CONTROL.sub(" ", line).strip() for line in lines]


def clean_json(value: Any, depth: int = 0) -> Any:
    """`clean_text` throughout a JSON value. Raises `ValueError` for what no database can store."""
    if isinstance(value, str):
        return clean_text(value)
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"it is nested more than {MAX_JSON_DEPTH} levels deep")
    if isinstance(value, dict):
        return {clean_text(key): clean_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [clean_json(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it holds a number that is not finite")
    return value


def load_json(text: str | bytes) -> Any:
    """Parse JSON from outside into a value that can be stored. Raises `ValueError`."""
    try:
        value = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return _load_leniently(text)
    written = text.encode() if isinstance(text, str) else text
    has_few_levels = len(written) < 2000 and written.count(b"{") + written.count(b"[") < MAX_JSON_DEPTH
    is_clean = b"\\u0000" not in written and (has_few_levels or not _may_be_too_deep(value))
    return value if is_clean else clean_json(value)


def _load_leniently(text: str | bytes) -> Any:
    """msgspec refuses a lone surrogate, a byte order mark and UTF-16, which clients do send."""
    try:
        return clean_json(json.loads(text))
    except RecursionError:
        raise ValueError(f"it is nested more than {MAX_JSON_DEPTH} levels deep") from None


def _may_be_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        below: list[Any] = []
        for each in level:
            if type(each) is dict:
                below += each.values()
            elif type(each) is list:
                below += each
        if not below:
            return False
        level = below
    return True


def dump_json(value: Any) -> bytes:
    """Without spaces, in UTF-8. Half a surrogate pair has no form in that, so it is escaped."""
    try:
        return msgspec.json.encode(value)
    except (UnicodeEncodeError, TypeError):  # nor does msgspec take a subclass of str or float
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def json_or_text(text: str) -> Any:
    if not _OPENS_JSON.match(text):
        return clean_text(text)
    try:
        return load_json(text)
    except ValueError:
        return clean_text(text)


def printed_or_text(text: str) -> Any:
    """As `json_or_text`, and a printed Python dictionary too."""
    value = json_or_text(text)
    if isinstance(value, str) and value.startswith(("{'", "[{'")):
        return read_literal(value, default=value)
    return value


def read_literal(text: str, *, default: Any) -> Any:
    """A value as Python prints it, if JSON can hold it."""
    if len(text) > _MAX_LITERAL_LENGTH:
        return default
    try:
        return load_json(as_text(ast.literal_eval(text)))
    except (SyntaxError, TypeError, ValueError, MemoryError, RecursionError):
        return default


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, set(text)))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else _AS_TEXT.encode(value)


def text_of(content: Any) -> str:
    """The text of a message's `content`, which may be a string, null or a list of parts."""
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def canonical_json(value: Any) -> str:
    """One spelling for equal values: key order does not matter, and 30.0 is 30."""
    parsed = json.loads(json.dumps(value), parse_float=_whole_if_possible)
    return json.dumps(parsed, sort_keys=True, separators=(",", ":"))


def _whole_if_possible(digits: str) -> float:
    number = float(digits)
    return int(number) if number.is_integer() else number


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text[: length * 4].split())
    if len(line) <= length:
        return line
    return line[: length - 1].rstrip() + "…"


def ends_of(text: str, length: int) -> str:
    """Without the middle of a text that has more than `length` characters at each end."""
    return text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}"


def require_text(text: str, *, field: str, limit: int) -> str:
    text = clean_text(text).strip()
    if not text:
        raise Invalid(f"{field} is required.", field=field, missingFields=[field])
    if len(text) > limit:
        raise Invalid(f"{field} has {len(text):,} characters; the limit is {limit:,}.", field=field)
    return text
