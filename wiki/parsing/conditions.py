"""Simple CEL comparisons in words and back: `args.amount > 200` is "`amount` is over 200"."""

import re
from collections.abc import Collection

from wiki.parsing.quoting import QUOTE, code, find, has, quote, quoted, split

_OPERATORS = {
    ">=": "is at least",
    "<=": "is at most",
    "!=": "is not",
    ">": "is over",
    "<": "is under",
    "==": "is",
}
_SPOKEN = {words: sign for sign, words in _OPERATORS.items()} | {"=": "==", "equals": "=="}
_FIELD = r"[a-z_][a-z0-9_.]*"
_LITERAL = rf"-?\d+(?:\.\d+)?|true|false|{QUOTE}"
_SIGN = "|".join([*_OPERATORS, *_SPOKEN])


def write_condition(cel: str, root: str) -> str:
    """Words where they say exactly the same, else the expression itself."""
    pattern = rf"^{root}\.(?P<field>{_FIELD}) (?P<sign>{'|'.join(_OPERATORS)}) (?P<value>{_LITERAL})$"
    parts = [find(pattern, part) for part in split(" && ", cel)]
    spoken = " and ".join(f"`{p['field']}` {_OPERATORS[p['sign']]} {p['value']}" for p in parts if p)
    return spoken if read_condition(spoken, root) == cel else code(cel)


def read_condition(text: str, root: str, fields: Collection[str] = ()) -> str | None:
    """CEL for comparisons whose field is in backticks or among `fields`, or for CEL typed as it is."""
    if has(f"^{QUOTE}$", text):
        return quoted(text)[0]
    if has(rf"\b{root}[.\[]", text):
        return text
    parts = [_read_comparison(part, root, fields) for part in split(" and ", text)]
    return " && ".join(filter(None, parts)) if parts and all(parts) else None


def _read_comparison(text: str, root: str, fields: Collection[str]) -> str | None:
    subject = rf"(?:the |its )?(?:(?P<marked>{QUOTE})|(?P<bare>{_FIELD}))"
    found = find(rf"^{subject} ?(?P<sign>{_SIGN}) ?(?P<value>{_LITERAL})$", text)
    if not found or not (found["marked"] or found["bare"] in fields):
        return None
    field = found["bare"] or quoted(found["marked"])[0]
    value = found["value"].lower() if re.match(r"[\w-]", found["value"]) else quote(quoted(found["value"])[0])
    sign = _SPOKEN.get(found["sign"].lower(), found["sign"])
    return f"{field_path(root, field, nested=True)} {sign} {value}"


def field_path(root: str, field: str, *, nested: bool = False) -> str:
    plain = re.fullmatch(_FIELD, field, re.IGNORECASE | re.ASCII) and (nested or "." not in field)
    return f"{root}.{field}" if plain else f"{root}[{quote(field)}]"
