"""Text as the matchers read it: folded, and cut into words and clauses."""

import re

from naturali.core.folding import fold
from naturali.core.text import ends_of, shorten
from wiki.engine.salience import choose_parts, cost_of

MAX_CLAUSES = 48
EXAMPLE_LENGTH = 2000
READ_AT_EACH_END = 50_000  # characters
_MAX_TOKENS_IN_FULL = 1000  # about 3,000 characters
_LONGEST_PART = 240

_SENTENCE_END = re.compile(r"(?<=[.!?;…])\s+|(?<=[。！？；])|\n+|(?<=[a-z]{2}[.!?])(?=[A-Z])")
_NEW_CLAUSE = re.compile(
    r",?\s+(?:and also|but also|and then|also|plus|but|and|by the way)\b,?\s+", re.IGNORECASE
)
_PARTICULAR = re.compile(r"(?<!\S)(?:\S*[\d@]\S*|(?<=[\w,] )[A-Z][a-z]\S*)")
_MIN_CLAUSE_WORDS = 3
_A_LETTER = re.compile(r"\w")
_LINE = re.compile(rf"\S.{{0,{_LONGEST_PART // 2}}}\S{{0,20}}")


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, accents, spacing or punctuation."""
    return " ".join(re.findall(r"\w+", fold(text))) or text.strip()


def as_example(message: str) -> str:
    return shorten(message, EXAMPLE_LENGTH)


def without_particulars(message: str) -> str:
    """As an example, less its numbers, email addresses and proper nouns."""
    return " ".join(_PARTICULAR.sub("", as_example(message)).split())


def both_ends(message: str) -> str:
    """As much of a message as is read for its meaning. Keywords and checks read all of it."""
    return ends_of(message, READ_AT_EACH_END)


def split_message(message: str) -> list[str]:
    """The whole message, then its sentences and clauses if it has several. Empty for a blank message."""
    if not (whole := message.strip()):
        return []
    pieces = _SENTENCE_END.split(both_ends(whole))
    sentences = list(dict.fromkeys(" ".join(each.split()) for each in pieces if _A_LETTER.search(each)))
    distinct = dict.fromkeys(_parts_of(sentences))
    if len(distinct) <= 1:
        return [whole]
    return [whole, *(part for part in distinct if part != whole)]


def _parts_of(sentences: list[str]) -> list[str]:
    """With their clauses if all can be embedded, else without, else those that are most likely to matter."""
    if not _are_few(sentences):
        return choose_parts([line for sentence in sentences for line in _in_lines(sentence)])
    with_clauses = list(dict.fromkeys(part for each in sentences for part in (each, *_split_sentence(each))))
    return with_clauses if _are_few(with_clauses) else sentences


def _are_few(parts: list[str]) -> bool:
    return len(parts) <= MAX_CLAUSES and sum(map(cost_of, parts)) <= _MAX_TOKENS_IN_FULL


def _in_lines(sentence: str) -> list[str]:
    """Text with no full stops is cut too, as a request is lost in the mean of a long part."""
    if len(sentence) <= _LONGEST_PART:
        return [sentence]
    return [line.strip() for clause in _split_sentence(sentence) for line in _LINE.findall(clause)]


def _split_sentence(sentence: str) -> list[str]:
    """Cut at conjunctions, unless a side is too short to be a clause, as in "salt and pepper"."""
    clauses, start = [], 0
    for joint in _NEW_CLAUSE.finditer(sentence):
        left, right = sentence[start : joint.start()], sentence[joint.end() : joint.end() + 200]
        if min(len(side.split(maxsplit=_MIN_CLAUSE_WORDS)) for side in (left, right)) >= _MIN_CLAUSE_WORDS:
            clauses.append(left)
            start = joint.end()
    return [*clauses, sentence[start:]]
