"""Telling code from a secret. A reviewer has to read what a command does, and code only says where a secret is."""

import re

from naturali.core.text import has_digit

_SUBSTITUTION = re.compile(r"\$[({]|`.*`|\A\$[A-Za-z_]+(?:/|\Z)|\A\$[A-Z\d]+_\w+\Z|\A%[A-Z_]+%\Z")
_PATH = re.compile(r"(?:~|\.{1,2})?(?:/[\w.*-]++)++/?|[A-Z]:\\[\w.\\-]*+|(?:[\w.-]++/)++[\w-]*+\.[a-z]{2,4}")
_NAME = r"[$@]?[A-Za-z_]\w*+"
_MEMBER = rf"(?:\??\.|->|::){_NAME}"
_CALL_OR_SUBSCRIPT = re.compile(rf"[(\[{{!*]{{0,2}}{_NAME}(?:{_MEMBER})*+[(\[](?![^)\]]*+[)\]]\w)")
_WORD_AND_NUMBER = re.compile(r"[A-Z][a-z]+[(\[]\d+\]?")  # Summer(2024)
_ATTRIBUTE = re.compile(rf"{_NAME}(?:{_MEMBER})++")
_SNAKE_CASE = re.compile(r"[a-z]+\d?(?:_[a-z]+\d?)++")
_ASSIGNMENT = re.compile(rf"{_NAME}=+[^=]")
_VARIABLE = re.compile(_NAME)
_NAMES_A_SECRET = re.compile(
    r"(?:\w*_)?(?:pass(?:word|wd)?|pwd?|token|secret|key)|\w*[a-z](?:Password|Token|Secret|Key)"
    r"|[a-z]+(?:_[a-z]+)*_(?:password|token|secret|key)\d|[A-Z]+(?:_[A-Z]+)+"
)


def stands_for_a_value(text: str) -> bool:
    """A substitution or a path, which is no literal even between quotes."""
    may_substitute = "$" in text or "`" in text or text.startswith("%")  # far quicker than the search
    return bool((may_substitute and _SUBSTITUTION.search(text)) or _PATH.fullmatch(text))


def is_expression(value: str, operator: str, following: str) -> bool:
    """For what is assigned without quotes. `PASSWORD=sunflower` and `Password: ana.b1` are literals all the same."""
    if _WORD_AND_NUMBER.fullmatch(value):
        return False
    if _CALL_OR_SUBSCRIPT.match(value) or _NAMES_A_SECRET.fullmatch(value):
        return True
    if not operator:
        return bool(_ASSIGNMENT.match(value))
    is_statement = "=" in operator and operator != "="
    if is_statement and (value.startswith(("(", "[", "{")) or _SNAKE_CASE.fullmatch(value)):
        return True
    if _ATTRIBUTE.fullmatch(value):
        return is_statement or not has_digit(value)
    is_argument = operator == "=" and following in (",", ")")
    return bool(_VARIABLE.fullmatch(value)) and not has_digit(value) and (is_statement or is_argument)
