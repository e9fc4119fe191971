"""The filter behind a list's search box. Memories have a real index, in `memory.search`.

A word becomes a pattern that lists every spelling of each letter. That needs no extension and no locale,
so SQLite and PostgreSQL find the same rows.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain

from django.db.models import Func, Q, TextField
from django.db.models.expressions import Combinable
from django.db.models.lookups import Regex

from naturali.core.folding import fold

MAX_WORDS = 8
MAX_WORD_LENGTH = 100

# The alphabets that have case or accents, curly apostrophes, ligatures and full-width forms.
_VARIED = (range(0x41, 0x5B), range(0xC0, 0x2000), range(0x2018, 0x201A), range(0x2C00, 0x2D00))
_COMPATIBLE = (range(0xFB00, 0xFB07), range(0xFF01, 0xFF5F))
_LOOSE_ACCENTS = "[\u0300-\u036f]*"


class Joined(Func):
    """Columns as one text, a line each, because SQLite goes out to Python for each match.

    `Concat` takes far longer to compile than to run.
    """

    template = "(COALESCE(CAST(%(expressions)s AS text), ''))"
    arg_joiner = " AS text), '') || '\n' || COALESCE(CAST("
    output_field = TextField()


def every_word(query: str, *columns: str | Combinable, json_columns: Sequence[str] = ()) -> Q:
    """Each word occurs in a column, whatever its case and accents. `json_columns` hold JSON."""
    every = Q()
    for word in query.split()[:MAX_WORDS]:
        anywhere = Q()
        if columns:
            anywhere |= Q(Regex(Joined(*columns), word_pattern(word)))
        if json_columns:
            anywhere |= Q(Regex(Joined(*json_columns), word_pattern(word, in_json=True)))
        every &= anywhere
    return every


def word_pattern(word: str, *, in_json: bool = False) -> str:
    """A regular expression for the word, which Python and PostgreSQL read alike."""
    rest = fold(word[:MAX_WORD_LENGTH]) or word[:MAX_WORD_LENGTH]
    parts = []
    while rest:
        pair = rest[:2]
        if len(pair) == 2 and pair in _variants():  # "ss" is also written "ß"
            apart = _LOOSE_ACCENTS.join(_any_of(letter + _variants()[letter], in_json) for letter in pair)
            parts.append(f"(?:{apart}|{_any_of(_variants()[pair], in_json)})")
            rest = rest[2:]
        else:
            parts.append(_any_of(rest[0] + _variants().get(rest[0], ""), in_json))
            rest = rest[1:]
    return _LOOSE_ACCENTS.join(parts)


def _any_of(characters: str, in_json: bool) -> str:
    plain = f"[{re.escape(characters)}]"
    if not in_json:
        return plain
    # SQLite keeps anything but ASCII in JSON as an escape.
    spellings = [json.dumps(character)[1:-1] for character in characters]
    escapes = [re.escape(each[1:]) for each in spellings if each.startswith("\\")]
    if not escapes:
        return plain
    return rf"(?:{plain}|\\(?:{'|'.join(escapes)}))"


@cache
def _variants() -> dict[str, str]:
    """For a letter, or a pair of plain ones, the other characters that fold to it."""
    variants: dict[str, str] = defaultdict(str)
    for character in map(chr, chain(*_VARIED, *_COMPATIBLE)):
        folded = fold(character)
        if folded != character and (len(folded) == 1 or re.fullmatch("[a-z]{2}", folded)):
            variants[folded] += character
    return dict(variants)
