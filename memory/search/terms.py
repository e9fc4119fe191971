"""Text to search terms. Doing it here makes both databases agree, and keeps query syntax out of queries."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import snowballstemmer

from naturali.core.folding import normalize

# Thai, Lao, Myanmar, Khmer, kana, Chinese and Hangul do not set every word apart with spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"  # with the vowel signs of Indic scripts
_RUN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|{_LETTER}+(?:[-_./@]{_LETTER}+)*")
_ACCENTS = re.compile("[\u0300-\u036f]")
MAX_TERM_LENGTH = 64
_STOP_WORDS = """a about am an and any are as at be been but by can could did do does for from had has have he
    her hers him his how i if in is it its me my of on or our please s she should so t than that the their
    them there these they this to us was we were what when where which who whom whose why will with would
    you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def terms_of(text: str) -> list[str]:
    """Distinct terms, in order. They hold no ASCII punctuation or space."""
    terms: list[str] = []
    for run in _RUN.finditer(_without_accents(text).casefold()):
        if run["unspaced"]:
            terms += _pairs(run[0])
        else:
            terms += _words(run[0])
    return list(dict.fromkeys(term[:MAX_TERM_LENGTH] for term in terms))


def as_indexed(partition_id: int, terms: Iterable[str]) -> list[str]:
    """Terms as the index holds them: each partition has its own, so a look-up never meets another's text."""
    return [f"{partition_id}x{term}" for term in terms]


def partition_of(indexed_term: str) -> int:
    return int(indexed_term.partition("x")[0])


def digest_of(partition_id: int, text: str) -> int:
    hashed = hashlib.blake2b(f"{partition_id} {' '.join(text.split())}".encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def _without_accents(text: str) -> str:
    decomposed = normalize("NFKD", text)
    return normalize("NFC", _ACCENTS.sub("", decomposed))


def _pairs(run: str) -> Iterator[str]:
    """Each two neighbouring characters, then each one alone."""
    yield from (run[start : start + 2] for start in range(len(run) - 1))
    yield from run


def _words(run: str) -> Iterator[str]:
    parts = re.split("[-_./@]", run)
    if len(parts) > 1:
        yield "".join(parts)  # "INV-2041" as a whole, as well as by its parts
    yield from (_stem(part[:MAX_TERM_LENGTH]) for part in parts if part not in STOP_WORDS)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    # A stemmer holds state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
