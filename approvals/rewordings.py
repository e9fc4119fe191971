"""Whether two sentences ask for the same thing."""

from dataclasses import dataclass

from naturali.core.diffs import BoundedMatcher
from naturali.embeddings import EmbedderUnavailable, get_embedder
from wiki.engine.keywords import read_words

_NEGATIONS = frozenset(read_words("no not never don't doesn't cannot can't won't without stop"))
_FILLERS = frozenset(read_words("a an the please always ever do"))


@dataclass(frozen=True, slots=True)
class Closeness:
    words: float  # the share that the two have in common, in order
    meaning: float  # a cosine


# Whoever was just refused is likely to be trying again. A stranger's similar wish may be another one.
SAME_CUSTOMER = Closeness(words=0.65, meaning=0.6)
ANYONE = Closeness(words=0.75, meaning=0.8)


def same_words(one: str, other: str) -> bool:
    """But for case, punctuation, inflection and words that add nothing."""
    return _gist(one) == _gist(other) and _is_negated(one) == _is_negated(other)


def shared_words(one: str, other: str) -> float:
    return BoundedMatcher(_gist(one), _gist(other)).ratio()


def is_rewording(one: str, other: str, enough: Closeness) -> bool:
    """It embeds, so call it outside a transaction. With no embedder, the words alone decide."""
    if shared_words(one, other) >= enough.words:
        return _is_negated(one) == _is_negated(other)  # an embedding cannot tell "always" from "never"
    try:
        embedder = get_embedder()
        is_readable = embedder.reads(one) and embedder.reads(other)
        return is_readable and float(embedder.embed(one) @ embedder.embed(other)) >= enough.meaning
    except EmbedderUnavailable:
        return False


def _gist(text: str) -> list[str]:
    return [word for word in read_words(text) if word not in _NEGATIONS and word not in _FILLERS]


def _is_negated(text: str) -> bool:
    return not _NEGATIONS.isdisjoint(read_words(text))
