"""What sort of value a field holds, judged by the values that it has had."""

from collections import Counter
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from naturali.masking.kinds import STAND_IN
from wiki.engine.coercion import number_or_text
from wiki.engine.conditions import functions
from wiki.engine.records.names import is_id, parts_of

FEW_KINDS = 12
_LONGEST_WORD = 40
_DATES_TRIED = 20


class Holds(Enum):
    FLAG = auto()
    NUMBER = auto()
    DATE = auto()
    WORD = auto()  # one of a few kinds, such as a status
    ID = auto()
    TEXT = auto()
    OTHER = auto()


def what_is_held(key: str, items: list[Any], schema: Mapping[str, Any], listed: list[str]) -> Holds:
    if listed:
        return Holds.WORD
    if not items:
        declared = {"number": Holds.NUMBER, "integer": Holds.NUMBER, "boolean": Holds.FLAG}
        return declared.get(str(schema.get("type")), Holds.OTHER)
    ((usual, _),) = Counter(map(type, items)).most_common(1)
    items = [item for item in items if type(item) is usual]
    if usual is bool:
        return Holds.FLAG
    if usual not in (int, float, str):
        return Holds.OTHER
    if is_id(key) and parts_of(key) not in (("number",), ("num",)):
        return Holds.ID
    if all(map(_is_date, items[:_DATES_TRIED])) and (usual is str or _names_a_time(key)):
        return Holds.DATE
    return _what_texts_are(items) if usual is str else Holds.NUMBER


def _what_texts_are(texts: list[str]) -> Holds:
    """With few calls to go by, a short text is taken for one of few kinds."""
    kinds = set(texts)
    if any(len(text) > _LONGEST_WORD or STAND_IN.search(text) for text in kinds):
        return Holds.TEXT
    if all("." in text and not isinstance(number_or_text(text), str) for text in kinds):
        return Holds.NUMBER
    if all(sum(map(str.isdigit, text)) >= 3 and " " not in text for text in kinds):
        repeats = len(kinds) * 5 <= len(texts) and len(kinds) <= FEW_KINDS
        return Holds.WORD if repeats and not any(text[0].isalpha() for text in kinds) else Holds.ID
    is_few = len(kinds) <= FEW_KINDS or (len(kinds) <= 2 * FEW_KINDS and len(kinds) * 5 <= len(texts))
    return Holds.WORD if is_few and not any("@" in text for text in kinds) else Holds.TEXT


def _names_a_time(key: str) -> bool:
    return parts_of(key)[-1:] in (("at",), ("time",), ("date",), ("timestamp",), ("created",), ("expires",))


def _is_date(value: Any) -> bool:
    try:
        functions.read_date(value)
    except (ValueError, OverflowError):
        return False
    return True
