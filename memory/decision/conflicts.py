"""Which two live memories are worth a person's look. Nothing here retires a memory."""

from collections.abc import Callable
from dataclasses import dataclass

from memory.decision import lexicon
from memory.decision.comparison import Pair, Relation
from memory.decision.statement import Kind, Span, Statement, keys, quote

Similarity = Callable[[str, str], float]

# Cosines, chosen for the default embedder.
UNRELATED_BELOW = 0.35
SAME_STATEMENT = 0.80
SAME_KIND = 0.25  # two words that could fill one place: "kitchen" and "garage"
CLOSE_KIND = 0.50  # the same, where nothing around them shows it
RIVAL_EVIDENCE = 0.67  # the cosine of two relations plus that of their values

_OPPOSED = {Relation.DENIED, Relation.REVALUED, Relation.REVERSED, Relation.RETENSED}
_PEOPLE = lexicon.ROLES | lexicon.RELATIONS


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
    if relation in _OPPOSED:
        return Suspicion(False, f"The newer one {words}.")
    if reason := _contradiction(pair, cosine, similarity):
        return Suspicion(False, reason)
    if relation is Relation.SAME or (cosine >= SAME_STATEMENT and _are_twins(pair, similarity)):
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
    if _gives_another_value(pair) or (cosine >= SAME_STATEMENT and _resizes_value(pair)):
        return f"The newer one {pair.finding.words}."
    if rivals := _rival_names(pair, similarity):
        return f"The newer one gives {quote(rivals[1])} where the older gives {quote(rivals[0])}."
    return None


def _is_rival_word(pair: Pair, before: Span, after: Span, similarity: Similarity) -> bool:
    """One short phrase was swapped for another of its kind, in a place that takes only one."""
    old = pair.old
    shared = [token for token in old.claim if token not in before]
    if not (before and after and shared) or max(len(before), len(after)) > 3:
        return False
    # One can drink many things, but only one amount of each.
    is_amount = all(token.key[-1].isdigit() for token in before + after)
    if (_takes_many(old, before) and not is_amount) or _names_an_attribute(old, before[:1]):
        return False
    shares_only_subject = all(token in old.subject or token.among(_PEOPLE) for token in shared)
    if {token.kind for token in before + after} <= {Kind.NAME, Kind.VALUE}:
        return not shares_only_subject or old.copula is not None
    if shares_only_subject:  # "Ana is single" and "Ana is married", but not "Ana is tall" and "Ana is vegan"
        return len(before) == len(after) == 1 and similarity(_text(before), _text(after)) >= CLOSE_KIND
    if old.subject and min(len(before), len(after)) > 1:
        return False  # of a named person, another phrase is usually another fact
    return (
        len(shared) >= min(len(before), len(after)) and similarity(_text(before), _text(after)) >= SAME_KIND
    )


def _gives_another_value(pair: Pair) -> bool:
    """Both open with "Ana's address is" and go on with different names or numbers, however many."""
    old, new = pair.old, pair.new
    if old.copula is None or keys(old.tokens[: old.copula + 1]) != keys(new.tokens[: old.copula + 1]):
        return False
    attribute = (token for token in old.tokens[: old.copula] if token.kind is Kind.WORD)
    values = (*old.tokens[old.copula + 1 :][:1], *new.tokens[old.copula + 1 :][:1])
    return (
        any(not token.among(_PEOPLE | lexicon.PRONOUNS) for token in attribute)
        and all(token.kind in (Kind.NAME, Kind.VALUE) for token in values)
        and bool(pair.added and pair.dropped)
    )


def _resizes_value(pair: Pair) -> bool:
    """As between "Pixel 7" and "Pixel 7 Pro": a correction, or the same thing said in short."""
    if pair.finding.relation is not Relation.UNCLEAR or (pair.added and pair.dropped):
        return False
    if pair.dropped:
        return any(token.kind is not Kind.WORD for token in pair.dropped)
    is_the_subject = pair.new.claim[:1] == pair.added[:1]
    return (
        bool(pair.added) and not is_the_subject and all(token.kind is not Kind.WORD for token in pair.added)
    )


def _rival_names(pair: Pair, similarity: Similarity) -> tuple[Span, Span] | None:
    """Reworded, but with much the same relation to a different name of much the same kind."""
    old, new = pair.old, pair.new
    before = [name for name in old.names if not new.mentions(name)]
    after = [name for name in new.names if not old.mentions(name)]
    if len(before) != 1 or len(after) != 1 or _takes_many(old, before[0]) or _takes_many(new, after[0]):
        return None
    if _names_an_attribute(old, before[0]) or any(t.kind is Kind.VALUE for t in pair.added + pair.dropped):
        return None
    one, other = _text(before[0]), _text(after[0])
    if _relation_similarity(pair, similarity) + similarity(one, other) < RIVAL_EVIDENCE:
        return None
    is_paraphrase = similarity(old.text, new.text.replace(other, one)) >= SAME_STATEMENT
    return (before[0], after[0]) if is_paraphrase else None


def _are_twins(pair: Pair, similarity: Similarity) -> bool:
    dropped, added = pair.dropped, pair.added
    if (
        any(token.kind is not Kind.WORD for token in dropped + added)
        or pair.old.negations != pair.new.negations
    ):
        return False
    is_swap = len(dropped) == len(added) == 1 and dropped[0].index == added[0].index
    if (is_swap and _names_an_attribute(pair.old, dropped)) or len(pair.old.claim) < 2 * len(dropped):
        return False
    if len(pair.old.names) == 1:  # a long name alone makes any two facts about its bearer look alike
        return _relation_similarity(pair, similarity) >= SAME_STATEMENT
    return True


def _takes_many(statement: Statement, span: Span) -> bool:
    """As after "likes" or "has a": one more does not end the first."""
    before = statement.tokens[: span[0].index]
    predicate = [token for token in before if token.kind is not Kind.NAME and not token.among(lexicon.ROLES)]
    opening = predicate[:4]
    has_one = any(t.lower in lexicon.HAVE and statement.word_at(t.index + 1) in {"a", "an"} for t in opening)
    verbs = [t for t in opening if t.among(lexicon.MANY_VALUED) and not t.lower.endswith("ing")]
    if not verbs:
        return has_one
    return has_one or not any(t.lower in lexicon.PREPOSITIONS for t in before[verbs[-1].index + 2 :])


def _names_an_attribute(statement: Statement, span: Span) -> bool:
    """As "billing" does in "Ana's billing address is ..."."""
    if statement.copula is None or span[-1].index > statement.copula:
        return False
    before = {token.lower for token in statement.tokens[: span[0].index]}
    value = statement.tokens[statement.copula + 1 :][:1]
    return "'s" in before or (span[0].kind is Kind.WORD and any(token.kind is Kind.VALUE for token in value))


def _relation_similarity(pair: Pair, similarity: Similarity) -> float:
    """Of the statements without their names and subjects: "was born in" against "comes from"."""

    def relation(statement: Statement) -> str:
        named = {token for name in statement.names for token in name}
        words = (t for t in statement.tokens if t not in named and t.lower not in lexicon.ROLES | {"the"})
        return _text(tuple(words))

    return similarity(relation(pair.old), relation(pair.new))


def _text(span: Span) -> str:
    return " ".join(token.text for token in span)
