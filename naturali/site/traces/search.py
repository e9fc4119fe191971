"""Finding turns, a page at a time, without ever counting or reading them all."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.turns.models import Generation
from wiki.models import Firing

# Text has no index, so one request reads only this many turns, and offers to go on from there.
TURNS_SEARCHED = 20_000
MAX_WORDS = 8


@dataclass(frozen=True, slots=True)
class Filters:
    q: str = ""
    agent: str = ""
    rule: str = ""
    verdict: str = ""
    end_user: str = ""
    status: str = ""
    since: date | None = None
    until: date | None = None
    before: datetime | None = None  # where an earlier text search stopped


@dataclass(frozen=True, slots=True)
class Found:
    turns: list[Generation]
    has_more: bool
    stopped_at: datetime | None  # older turns have not been searched


def find_turns(actor: Actor, filters: Filters, *, offset: int = 0, limit: int) -> Found:
    if filters.q.startswith(("trace_", "gen_")):
        column = "pk" if filters.q.startswith("gen_") else "trace_id"
        if named := list(visible(Generation, actor).filter(**{column: filters.q})):
            return Found(named, False, None)
    rows, path = _driving_rows(actor, filters)
    times = rows.values_list("occurred_at", flat=True).order_by("-occurred_at")
    stopped_at = next(iter(times[TURNS_SEARCHED : TURNS_SEARCHED + 1]), None) if filters.q else None
    if stopped_at:
        rows = rows.filter(occurred_at__gte=stopped_at)
    newest = rows.filter(_words(filters.q, path)).order_by("-occurred_at", f"-{path}id")
    pairs = newest.values_list(f"{path}id", "occurred_at")
    ids = [id for id, _ in (pairs.distinct() if path else pairs)[offset : offset + limit + 1]]
    by_id = Generation.objects.defer("prior_calls", "metadata", "tool_names").in_bulk(ids[:limit])
    return Found([by_id[id] for id in ids if id in by_id], len(ids) > limit, stopped_at)


def _driving_rows(actor: Actor, filters: Filters) -> tuple[QuerySet[Any], str]:
    """Turns or, for a rule or a verdict, firings: both are indexed by time. Also the path to a turn."""
    rows: QuerySet[Any] = visible(Generation, actor)
    path = ""
    if filters.rule or filters.verdict:
        rows, path = visible(Firing, actor), "generation__"
    wanted = {
        "rule_id": filters.rule,
        "verdict": filters.verdict,
        f"{path}agent_id": filters.agent,
        f"{path}end_user": filters.end_user,
        f"{path}status": filters.status,
        "occurred_at__gte": filters.since and _local(filters.since, time.min),
        "occurred_at__lte": filters.until and _local(filters.until, time.max),
        "occurred_at__lt": filters.before,
    }
    return rows.filter(**{name: value for name, value in wanted.items() if value}), path


def _local(day: date, at: time) -> datetime:
    return timezone.make_aware(datetime.combine(day, at))


def _words(query: str, path: str) -> Q:
    """Every word, in the user's message or in the reply."""
    every = Q()
    for word in query.split()[:MAX_WORDS]:
        # SQLite folds the case of ASCII letters only.
        spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
        places = [(f"{path}{name}__icontains", s) for name in ("user_text", "output_text") for s in spellings]
        every &= Q(*places, _connector=Q.OR)
    return every
