"""Simple CEL comparisons in words and back: `args.amount > 200` is "`amount` is over 200"."""

import re
from collections.abc import Collection

from wiki.engine.conditions import ANY_CASE, is_identifier
from wiki.parsing.quoting import QUOTE, code, drop, find, has, quote, quoted, split

_OPERATORS = {
    ">=": "is at least",
    "<=": "is at most",
    "!=": "is not",
    ">": "is over",
    "<": "is under",
    "==": "is",
}
_EXACTLY = {"is exactly": "==", "is not exactly": "!="}
_SPOKEN = _EXACTLY | {words: sign for sign, words in _OPERATORS.items()} | {"=": "==", "equals": "=="}
_FIELD = r"[a-z_][a-z0-9_.]*"
_LITERAL = rf"-?\d+(?:\.\d+)?|true|false|{QUOTE}"
_SIGN = "|".join([*_OPERATORS, *_SPOKEN])


def write_condition(cel: str, root: str) -> str:
    """Words where they say exactly the same, else the expression itself."""
    spoken = " and ".join(_write_comparison(part, root) for part in split(" && ", cel))
    return spoken if read_condition(spoken, root) == cel else code(cel)


def _write_comparison(cel: str, root: str) -> str:
    subject = rf"{root}\.(?P<field>{_FIELD}?)(?P<any_case>{re.escape(ANY_CASE)})?"
    found = find(rf"^{subject} (?P<sign>{'|'.join(_OPERATORS)}) (?P<value>{_LITERAL})$", cel)
    if not found:
        return ""
    words = _OPERATORS[found["sign"]]
    is_text = has(f"^{QUOTE}$", found["value"]) and found["sign"] in _EXACTLY.values()
    if is_text and not found["any_case"] and not is_identifier(found["field"]):
        words += " exactly"
    return f"`{found['field']}` {words} {found['value']}"


def without_only_if(line: str) -> str:
    return drop(r"^only (?:if|when) ", line)


def read_condition(text: str, root: str, fields: Collection[str] = ()) -> str | None:
    """CEL for comparisons whose field is in backticks or among `fields`, or for CEL typed as it is."""
    if has(f"^{QUOTE}$", text):
        return quoted(text)[0]
    if has(rf"\b{root}[.\[]", text):
        return text
    parts = [_read_comparison(part, root, fields) for part in split(" and ", text)]
    if not parts or None in parts:
        return None
    return " && ".join(filter(None, parts))


def _read_comparison(text: str, root: str, fields: Collection[str]) -> str | None:
    subject = rf"(?:the |its )?(?:(?P<marked>{QUOTE})|(?P<bare>{_FIELD}))"
    found = find(rf"^{subject} ?(?P<sign>{_SIGN}) ?(?P<value>{_LITERAL})$", text)
    if not found or not (found["marked"] or found["bare"] in fields):
        return None
    field = found["bare"] or quoted(found["marked"])[0]
    path, words = field_path(root, field, nested=True), found["sign"].lower()
    sign = _SPOKEN.get(words, words)
    if re.match(r"[\w-]", found["value"]):
        return f"{path} {sign} {found['value'].lower()}"
    value = quoted(found["value"])[0]
    if words in _EXACTLY or sign not in _EXACTLY.values():
        return f"{path} {sign} {quote(value)}"
    return compare_text(path, sign, value)


def compare_text(path: str, sign: str, value: str) -> str:
    """A person who writes "shipped" also means "Shipped". An id is compared letter by letter."""
    subject = path if is_identifier(path) else path + ANY_CASE
    return f"{subject} {sign} {quote(value)}"


def field_path(root: str, field: str, *, nested: bool = False) -> str:
    plain = re.fullmatch(_FIELD, field, re.IGNORECASE | re.ASCII) and (nested or "." not in field)
    return f"{root}.{field}" if plain else f"{root}[{quote(field)}]"
