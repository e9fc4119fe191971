"""The name of a field, as finders read it."""

import re

LONGEST = 64
# What may follow the telling word, as in "password confirmation" and "pin 2".
REPEATED = r"(?: ?\d| confirm(?:ation)?| repeat| again| new| old)?"
_WORD = re.compile(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])")


def words_of(name: str) -> str:
    """`cardNumber` and `CARD_NUMBER` are both "card number"."""
    return " ".join(_WORD.findall(name[-LONGEST:])).lower()
