"""Whole-word matching that sees past case, accents and plain inflections."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

import snowballstemmer

from naturali.core.folding import fold

Key = TypeVar("Key")
Words = tuple[str, ...]

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul mark no word boundaries, so each character is a word.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # Indic: part of a word, though not letters to `re`
_SYMBOLS = "$%+#@&£¥\u20a0-\u20cf\u2600-\u27bf\U0001f000-\U0001faff"
_FULL_STOP = re.compile(r"(?<=[a-z]{4}[.!?])\s+(?=[A-Z])")  # and not that of "Dr. Patel"
_WORD = re.compile(rf"[{_UNSPACED}{_SYMBOLS}]|(?:[^\W_{_UNSPACED}]++|[{_VOWEL_SIGNS}]++)++")
_ASCII_WORD = re.compile(r"[a-z0-9]+|[$%+#@&]")  # the same words, in half the time
_PASSAGE = re.compile(r".{1,50000}+\S{0,1000}+", re.DOTALL)  # all the words of a long text would fill memory
_ENDING = re.compile(r"(?:ings?|ed)$")
_DOUBLED = re.compile(r"(.)\1$")


def read_words(text: str) -> Words:
    return tuple([_uninflect(word) if len(word) < 40 else word for word in split_words(text)])


def split_words(text: str) -> Words:
    """With their endings, but for a possessive."""
    plain = re.sub(r"'s\b", "", fold(text)).replace("n't", "nt")
    return tuple((_ASCII_WORD if plain.isascii() else _WORD).findall(plain))


@lru_cache(maxsize=100_000)
def _uninflect(word: str) -> str:
    """One key for "refund", "refunds" and "refunded".

    The stem alone joins too much ("account" and "accountant"), and so does cutting endings alone ("car" and
    "caring"). Two words match when both agree.
    """
    if not (word.isascii() and word.isalpha() and len(word) > 2):
        return word
    stem = snowballstemmer.stemmer("english").stemWord(word)  # a stemmer cannot be shared between threads
    root = _DOUBLED.sub(r"\1", _ENDING.sub("", word).rstrip("esiy"))
    return f"{stem}/{root}"


class KeywordIndex(Generic[Key]):
    """Any number of phrases, found with a few dictionary look-ups per word of the text."""

    def __init__(
        self, entries: Iterable[tuple[Key, Sequence[str]]], read: Callable[[str], Words] = read_words
    ) -> None:
        self._read = read
        self._phrases: dict[Words, list[tuple[Key, str]]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the phrases that start with a word
        self._wordless: list[tuple[Key, str]] = []  # such as "???"
        for key, phrases in entries:
            for phrase in phrases:
                if words := read(phrase):
                    self._phrases[words].append((key, phrase))
                    self._lengths[words[0]].add(len(words))
                else:
                    self._wordless.append((key, phrase))
        self._longest = max(map(len, self._phrases), default=0)

    def find(self, text: str) -> dict[Key, str]:
        """Each key with a phrase in `text`, and the first such phrase."""
        found = {key: phrase for key, phrase in self._wordless if phrase in text}
        words: Words = ()
        for passage in _PASSAGE.finditer(text if self._phrases else ""):
            words = words[-self._longest :] + self._read(passage[0])
            for each in self._phrases_in(words):
                for key, phrase in self._phrases[each]:
                    found.setdefault(key, phrase)
        return found

    def _phrases_in(self, words: Words) -> Iterable[Words]:
        """Each once, however often it is said."""
        starts = (at for at, word in enumerate(words) if word in self._lengths)
        runs = (words[at : at + length] for at in starts for length in self._lengths[words[at]])
        return dict.fromkeys(run for run in runs if run in self._phrases)


def find_phrase(text: str, phrases: tuple[str, ...]) -> str | None:
    return _index_of(phrases).find(text).get(0)


def find_within_sentences(text: str, phrases: tuple[str, ...]) -> str | None:
    """ "Nothing is guaranteed. Returns vary" does not say "guaranteed returns"."""
    if not find_phrase(text, phrases):
        return None
    long_phrases = tuple(phrase for phrase in phrases if _FULL_STOP.search(phrase))
    in_sentences = (find_phrase(sentence, phrases) for sentence in _FULL_STOP.split(text))
    return next(filter(None, in_sentences), None) or find_phrase(text, long_phrases)


@lru_cache(maxsize=10_000)
def _index_of(phrases: tuple[str, ...]) -> KeywordIndex[int]:
    return KeywordIndex([(0, phrases)])
