"""Which two live memories are worth a person's look. Nothing here retires a memory."""

from collections.abc import Callable
from dataclasses import dataclass

from memory.decision import lexicon
from memory.decision.comparison import Pair, Relation
from memory.decision.statement import Kind, Span, Statement, quote

Similarity = Callable[[str, str], float]

# Cosines, chosen for the default embedder.
UNRELATED_BELOW = 0.35
SAME_STATEMENT = 0.80
SAME_RELATION = 0.34
SAME_KIND_OF_WORD = 0.25


@dataclass(frozen=True)
class Suspicion:
    is_twin: bool  # the two seem to say the same, rather than to contradict each other
    reason: str


def suspect_conflict(older: str, newer: str, *, cosine: float, similarity: Similarity) -> Suspicion | None:
    """`cosine` is that of the two texts; `similarity` measures any others that the test needs."""
    if cosine < UNRELATED_BELOW:
        return None
    pair = Pair.of(older, newer)
    relation, words = pair.finding.relation, pair.finding.words
    if relation is Relation.SEPARATE:
        return None
    if relation in (Relation.DENIED, Relation.REVALUED, Relation.REVERSED, Relation.RETENSED):
        return Suspicion(False, f"The newer one {words}.")
    if reason := _contradiction(pair, cosine, similarity):
        return Suspicion(False, reason)
    if _are_twins(pair, cosine):
        return Suspicion(True, f"They may be the same fact. The newer one {words}.")
    return None


def _contradiction(pair: Pair, cosine: float, similarity: Similarity) -> str | None:
    if pair.old.negations != pair.new.negations:
        is_denial = cosine >= SAME_STATEMENT and not (pair.added and pair.dropped and len(pair.edits) == 1)
        return "One seems to deny what the other says." if is_denial else None
    if len(pair.edits) == 1:
        before, after = pair.edits[0]
        if _is_rival_word(pair, before, after, similarity):
            return f"The newer one says {quote(after)} instead of {quote(before)}."
    if rivals := _rival_names(pair, similarity):
        return f"The newer one gives {quote(rivals[1])} where the older gives {quote(rivals[0])}."
    return None


def _is_rival_word(pair: Pair, before: Span, after: Span, similarity: Similarity) -> bool:
    """One short phrase was swapped for another of its kind, in a place that takes only one."""
    shared = len(pair.old.claim) - len(before)
    if not before or not after or shared == 0 or max(len(before), len(after)) > 3:
        return False
    if _takes_many(pair.old, before) or _names_an_attribute(pair.old, before[:1]):
        return False
    if pair.old.subject and (pair.old.copula is None) != (pair.new.copula is None):
        return False  # "Ana's son plays football", "Ana's son is nine"
    kinds = {token.kind for token in before + after}
    if kinds <= {Kind.NAME, Kind.VALUE}:
        return shared > len(pair.old.subject) or pair.old.copula is not None
    if pair.old.subject and shared <= len(pair.old.subject):
        return False  # only the name is shared: "Ana is tall", "Ana is vegan"
    return (
        shared >= min(len(before), len(after))
        and similarity(_text(before), _text(after)) >= SAME_KIND_OF_WORD
    )


def _rival_names(pair: Pair, similarity: Similarity) -> tuple[Span, Span] | None:
    """Reworded, but with the other's name put in, one would be a paraphrase of the other."""
    old, new = pair.old, pair.new
    before = [name for name in old.names if not new.mentions(name)]
    after = [name for name in new.names if not old.mentions(name)]
    if len(before) != 1 or len(after) != 1 or _takes_many(old, before[0]) or _takes_many(new, after[0]):
        return None
    if _names_an_attribute(old, before[0]) or any(t.kind is Kind.VALUE for t in pair.added + pair.dropped):
        return None
    if similarity(_frame(old), _frame(new)) < SAME_RELATION:
        return None
    swapped = new.text.replace(_text(after[0]), _text(before[0]))
    return (before[0], after[0]) if similarity(old.text, swapped) >= SAME_STATEMENT else None


def _are_twins(pair: Pair, cosine: float) -> bool:
    if pair.finding.relation is Relation.SAME:
        return True
    changed = pair.dropped + pair.added
    if any(token.kind is not Kind.WORD for token in changed) or pair.old.negations != pair.new.negations:
        return False
    shared = len(pair.old.claim) - len(pair.dropped)
    is_swap = len(pair.dropped) == len(pair.added) == 1 and pair.dropped[0].index == pair.added[0].index
    if is_swap and _names_an_attribute(pair.old, pair.dropped):
        return False
    return cosine >= SAME_STATEMENT and shared >= len(pair.dropped)


def _takes_many(statement: Statement, span: Span) -> bool:
    """As after "likes" or "has a": one more does not end the first."""
    before = statement.tokens[: span[0].index]
    opening = [token for token in before if token.kind is not Kind.NAME][:3]
    has_one = any(t.lower in lexicon.HAVE and statement.word_at(t.index + 1) in {"a", "an"} for t in opening)
    verbs = [t for t in opening if t.among(lexicon.MANY_VALUED) and not t.lower.endswith("ing")]
    is_object = bool(verbs) and not any(
        t.lower in lexicon.PREPOSITIONS for t in before[verbs[-1].index + 2 :]
    )
    return has_one or is_object


def _names_an_attribute(statement: Statement, span: Span) -> bool:
    """As "billing" does in "Ana's billing address is ..."."""
    if statement.copula is None or span[-1].index > statement.copula:
        return False
    before = {token.lower for token in statement.tokens[: span[0].index]}
    value = statement.tokens[statement.copula + 1 :][:1]
    return "'s" in before or (span[0].kind is Kind.WORD and any(token.kind is Kind.VALUE for token in value))


def _frame(statement: Statement) -> str:
    """The statement without its names: "was born in"."""
    named = {token for name in statement.names for token in name}
    return _text(tuple(token for token in statement.tokens if token not in named))


def _text(span: Span) -> str:
    return " ".join(token.text for token in span)
