"""The filter behind a list's search box. Memories have a real index, in `memory.search`."""

import json
from collections.abc import Sequence

from django.db.models import Q

MAX_WORDS = 8


def every_word(query: str, *columns: str, json_columns: Sequence[str] = ()) -> Q:
    """Each word occurs in one of the columns, in any case. `json_columns` hold JSON, cast to text."""
    every = Q()
    for word in query.split()[:MAX_WORDS]:
        # SQLite folds the case of ASCII letters only, and keeps other letters in JSON as escapes.
        spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
        escaped = {json.dumps(spelling)[1:-1] for spelling in spellings}
        places = [(column, spelling) for column in columns for spelling in spellings]
        places += [(column, spelling) for column in json_columns for spelling in spellings | escaped]
        every &= Q(*((f"{column}__icontains", text) for column, text in places), _connector=Q.OR)
    return every
