"""Whether a customer states a phrase, as against denying it or asking about it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wiki.engine.keywords import read_words
from wiki.engine.speech import read_clauses, spell_out

# What follows one of these in its clause is denied, or only supposed.
_DENIAL = re.compile(
    r"\b(?!no (?:problem|worries|doubt)\b|not (?:a problem|worry|mind)\b)(?<!why )"
    r"(?:no|not|never|neither|nor|nothing|nobody|without|refuse[sd]?|decline[sd]?|unable|unwilling|hardly"
    r"|unsure|doubt(?<!no doubt)|if|whether|unless|until|before"
    r"|nicht|keine?|nie|ne|pas|jamais|nunca|non|nao|niet|не)\b|[不没别]"
)
_LATE_DENIAL = re.compile(r"\b(?:nothing|nicht|niet|(?:is|was) (?:not|never))\b|\bnot$|ません|ない")
_LEFT_HANGING = re.compile(r"\b(?:do|will|can|must|should|would) (?:not|never)$")
_NEW_STATEMENT = re.compile(r" (?=so (?:i|we|please|just|go|yes)\b|and (?:i|we|please)\b)")


@dataclass(frozen=True, slots=True)
class _Word:
    key: str
    asked: bool
    denied: bool  # by a word before it
    denied_next: bool  # by the word after it, as in "I confirm nothing"


def find_statement(message: str, phrases: tuple[str, ...]) -> str | None:
    """The first of the phrases that the message states. A phrase's own "no" or "?" is part of it."""
    words = list(_read(message))
    return next((phrase for phrase in phrases if _is_stated(phrase, words, message)), None)


def _is_stated(phrase: str, words: list[_Word], message: str) -> bool:
    wanted = list(_read(phrase))
    if not wanted:  # such as "???"
        return phrase in message
    keys = [word.key for word in wanted]
    is_question = any(word.asked for word in wanted)
    for at, first in enumerate(words):
        if first.key != keys[0] or first.denied:
            continue
        found = words[at : at + len(keys)]
        if [word.key for word in found] != keys or found[-1].denied_next:
            continue
        if is_question or not any(word.asked for word in found):
            return True
    return False


def _read(text: str) -> Iterator[_Word]:
    hanging_in = None  # "Do not, under any circumstances, go ahead" denies the rest of its sentence
    for clause in read_clauses(spell_out(text)):
        for part in _NEW_STATEMENT.split(clause.text):
            keys = read_words(part)
            denial, late = _DENIAL.search(part), _LATE_DENIAL.search(part)
            first_denied = len(read_words(part[: denial.end()])) if denial else len(keys)
            before_late = len(read_words(part[: late.start()])) - 1 if late else None
            for at, key in enumerate(keys):
                denied = at >= first_denied or hanging_in == clause.sentence
                yield _Word(key, clause.asked, denied, at == before_late)
        if _LEFT_HANGING.search(clause.text):
            hanging_in = clause.sentence
