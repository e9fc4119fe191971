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
        swaps_one_phrase = pair.is_replacement and len(pair.edits) == 1
        if cosine >= SAME_STATEMENT and not swaps_one_phrase:
            return "One seems to deny what the other says."
        return None
    if len(pair.edits) == 1:
        before, after = pair.edits[0]
        if _is_rival_word(pair, before, after, similarity):
            return f"The newer one says {quote(after)} instead of {quote(before)}."
    if _gives_another_value(pair) or (cosine >= SAME_STATEMENT and _resizes_value(pair)):
        return f"The newer one {pair.finding.words}."
    if rivals := _rival_names(pair, similarity):
        old_name, new_name = rivals
        return f"The newer one gives {quote(new_name)} where the older gives {quote(old_name)}."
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
        are_single_words = len(before) == 1 and len(after) == 1
        return are_single_words and similarity(_text(before), _text(after)) >= CLOSE_KIND
    if old.subject and min(len(before), len(after)) > 1:
        return False  # of a named person, another phrase is usually another fact
    shares_enough = len(shared) >= min(len(before), len(after))
    return shares_enough and similarity(_text(before), _text(after)) >= SAME_KIND


def _gives_another_value(pair: Pair) -> bool:
    """Both open with "Ana's address is" and go on with different names or numbers, however many."""
    old, new = pair.old, pair.new
    if old.copula is None or keys(old.tokens[: old.copula + 1]) != keys(new.tokens[: old.copula + 1]):
        return False
    attribute = (token for token in old.tokens[: old.copula] if token.kind is Kind.WORD)
    names_attribute = any(not token.among(_PEOPLE | lexicon.PRONOUNS) for token in attribute)
    values = _word_after(old, old.copula) + _word_after(new, old.copula)
    gives_values = all(token.kind in (Kind.NAME, Kind.VALUE) for token in values)
    return names_attribute and gives_values and pair.is_replacement


def _resizes_value(pair: Pair) -> bool:
    """As between "Pixel 7" and "Pixel 7 Pro": a correction, or the same thing said in short."""
    if pair.finding.relation is not Relation.UNCLEAR or pair.is_replacement:
        return False
    if pair.dropped:
        return any(token.kind is not Kind.WORD for token in pair.dropped)
    if not pair.added:
        return False
    is_the_subject = pair.added[0] == pair.new.claim[0]
    return not is_the_subject and all(token.kind is not Kind.WORD for token in pair.added)


def _rival_names(pair: Pair, similarity: Similarity) -> tuple[Span, Span] | None:
    """Reworded, but with much the same relation to a different name of much the same kind."""
    old, new = pair.old, pair.new
    only_old = [name for name in old.names if not new.mentions(name)]
    only_new = [name for name in new.names if not old.mentions(name)]
    if len(only_old) != 1 or len(only_new) != 1:
        return None
    before, after = only_old[0], only_new[0]
    if _takes_many(old, before) or _takes_many(new, after) or _names_an_attribute(old, before):
        return None
    if any(token.kind is Kind.VALUE for token in pair.added + pair.dropped):
        return None
    old_name, new_name = _text(before), _text(after)
    if _relation_similarity(pair, similarity) + similarity(old_name, new_name) < RIVAL_EVIDENCE:
        return None
    is_paraphrase = similarity(old.text, new.text.replace(new_name, old_name)) >= SAME_STATEMENT
    if not is_paraphrase:
        return None
    return before, after


def _are_twins(pair: Pair, similarity: Similarity) -> bool:
    dropped, added = pair.dropped, pair.added
    differ_in_plain_words = all(token.kind is Kind.WORD for token in dropped + added)
    if not differ_in_plain_words or pair.old.negations != pair.new.negations:
        return False
    is_swap = len(dropped) == 1 and len(added) == 1 and dropped[0].index == added[0].index
    is_mostly_dropped = 2 * len(dropped) > len(pair.old.claim)
    if is_mostly_dropped or (is_swap and _names_an_attribute(pair.old, dropped)):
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
    if has_one:
        return True
    if not verbs:
        return False
    # A preposition further on, as in "buys milk at", leads to something else than the verb's object.
    further_on = before[verbs[-1].index + 2 :]
    return not any(token.lower in lexicon.PREPOSITIONS for token in further_on)


def _names_an_attribute(statement: Statement, span: Span) -> bool:
    """As "billing" does in "Ana's billing address is ..."."""
    if statement.copula is None or span[-1].index > statement.copula:
        return False
    before = {token.lower for token in statement.tokens[: span[0].index]}
    value = _word_after(statement, statement.copula)
    return "'s" in before or (span[0].kind is Kind.WORD and any(token.kind is Kind.VALUE for token in value))


def _relation_similarity(pair: Pair, similarity: Similarity) -> float:
    """Of the statements without their names and subjects: "was born in" against "comes from"."""

    def relation(statement: Statement) -> str:
        named = {token for name in statement.names for token in name}
        words = (t for t in statement.tokens if t not in named and t.lower not in lexicon.ROLES | {"the"})
        return _text(tuple(words))

    return similarity(relation(pair.old), relation(pair.new))


def _word_after(statement: Statement, index: int) -> Span:
    """Empty at the end of the statement."""
    return statement.tokens[index + 1 : index + 2]


def _text(span: Span) -> str:
    return " ".join(token.text for token in span)
