"""Ranking: the cosine, plus a bonus for the query's rare words.

Fusing two rankings lets a passage that shares only a common word push out one that answers the question.
A bonus that grows with a word's rarity leaves the order by meaning alone unless there is a good reason.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from memory.models import OwnerPartition
from memory.search.dialect import dialect
from memory.search.rows import Row
from memory.search.terms import as_indexed, terms_of
from naturali.core.text import ends_of
from naturali.embeddings import Embedding

READ_AT_EACH_END = 10_000  # characters of a long query
MAX_QUERY_TERMS = 24
COMMON_FROM = 40  # a term in this many passages is not counted further
SPARE_CANDIDATES = 10
WORD_WEIGHT = 0.15  # the share of its distance from 1 that a passage gains by holding every word
EXACT_WEIGHT = 0.35  # the share of the score given to ids and non-Latin words, of which a vector keeps little


@dataclass(frozen=True)
class Ranked:
    row: Row
    score: float  # 0 to 1


def rank(
    partitions: Sequence[OwnerPartition],
    text: str,
    query: Embedding | None,
    limit: int,
    among: Collection[int] | None = None,
) -> list[Ranked]:
    """The best passages of these partitions. Without `query`, words alone decide."""
    wanted = limit + SPARE_CANDIDATES
    weights, by_words = _look_up(partitions, _query_terms(text))
    eligible = [id for id, _ in by_words.most_common() if among is None or id in among]
    best_by_words = set(eligible[:wanted])
    if query:
        rows = dialect().nearest(partitions, query, wanted, among, also=best_by_words)
    else:
        rows = dialect().fetch(best_by_words, None)
    ranked = _score_rows(rows, weights)
    return sorted(ranked, key=lambda each: (-each.score, -each.row.id))[:limit]


def _score_rows(rows: list[Row], weights: dict[str, float]) -> list[Ranked]:
    held = _terms_held(rows, weights)
    exact = {term: weight for term, weight in weights.items() if _is_exact(term)}
    # An id that no passage holds counts against none of them.
    at_stake = _share(frozenset().union(*held), exact)
    shares = {terms: (_share(terms, weights), _share(terms, exact)) for terms in set(held)}
    return [
        Ranked(row, _score(row.similarity, *shares[terms], at_stake))
        for row, terms in zip(rows, held, strict=True)
    ]


def _is_exact(term: str) -> bool:
    """An id, a number or a non-Latin word."""
    return not term.isascii() or (len(term) > 2 and not term.isalpha())


def _query_terms(text: str) -> list[str]:
    text = ends_of(text, READ_AT_EACH_END)
    return sorted(terms_of(text), key=lambda term: not _is_exact(term))[:MAX_QUERY_TERMS]


def _look_up(partitions: Sequence[OwnerPartition], terms: list[str]) -> tuple[dict[str, float], Counter[int]]:
    """Each term's weight, and the passages that hold any, by the weight they hold."""
    if not terms:
        return {}, Counter()
    # One group for each term, and a last one for the passages that hold them all.
    term_lists = [[term] for term in terms]
    if len(terms) > 1:
        term_lists.append(terms)
    groups = [[as_indexed(partition.pk, each) for partition in partitions] for each in term_lists]
    hits = dialect().matching(groups, COMMON_FROM)
    counts = Counter(group for group, _ in hits)
    rarity = [math.log(1 + COMMON_FROM / max(counts[n], 1)) for n in range(len(terms))]
    group_weights = [*rarity, sum(rarity)]
    by_words: Counter[int] = Counter()
    for group, id in hits:
        by_words[id] += round(100 * group_weights[group])
    return dict(zip(terms, rarity, strict=True)), by_words


def _terms_held(rows: list[Row], terms: Collection[str]) -> list[frozenset[str]]:
    """For each row, those of the terms that it holds."""
    by_key: dict[str, str] = {}
    for partition_id in {row.partition_id for row in rows}:
        by_key.update(zip(as_indexed(partition_id, terms), terms, strict=True))
    return [frozenset(by_key[key] for key in by_key.keys() & row.terms.split()) for row in rows]


def _score(cosine: float | None, words: float, exact_words: float, exact_at_stake: float) -> float:
    """The shares are of the query's weight: what this passage holds, and what any passage does."""
    score = words
    if cosine is not None:
        distance = 1 - min(max(cosine, 0), 1)
        score = 1 - distance * (1 - WORD_WEIGHT * words)
    return score + EXACT_WEIGHT * (exact_words - score * exact_at_stake)


def _share(found: frozenset[str], weights: dict[str, float]) -> float:
    if not weights:
        return 0
    return sum(weight for term, weight in weights.items() if term in found) / sum(weights.values())
