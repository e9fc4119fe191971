"""A tool's two names: `shop_orders.refund`, which people know, and `shop_orders_refund_3b38c7` for models."""

import re
from functools import lru_cache
from itertools import product

from naturali.core.crypto import digest

MAX_LENGTH = 64  # what providers accept
_MARK_LENGTH = 7
KEPT_LENGTH = MAX_LENGTH - _MARK_LENGTH  # of a name that is cut
_MARKED = re.compile(r"[A-Za-z0-9_-]+_[0-9a-f]{6}")
_SEPARATORS = "./: "
_MOST_WORDS = 12


def with_allowed_characters(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


@lru_cache(maxsize=20_000)
def name_for_models(name: str) -> str:
    allowed = with_allowed_characters(name)
    if allowed == name and len(name) <= MAX_LENGTH:
        return name
    return f"{allowed[:KEPT_LENGTH]}_{digest(name)[:6]}"  # so that two such names stay apart


@lru_cache(maxsize=20_000)
def name_for_people(name: str) -> str:
    """Undoes `name_for_models` where it replaced one kind of separator. Any other name stays as it is.

    Recorded calls hold only the name that the model used. Its mark tells which spelling it came from.
    """
    first, *words = name[:-_MARK_LENGTH].split("_")
    if len(name) > MAX_LENGTH or not _MARKED.fullmatch(name) or len(words) >= _MOST_WORDS:
        return name
    for separator in _SEPARATORS:
        for joints in product(("_", separator), repeat=len(words)):
            spelling = first + "".join(joint + word for joint, word in zip(joints, words, strict=True))
            if separator in joints and name.endswith(digest(spelling)[:6]):
                return spelling
    return name


def may_be_cut(name: str) -> bool:
    return len(name) == MAX_LENGTH and _MARKED.fullmatch(name) is not None
