"""Reading the record: by query for one call, and from memory for a backtest's thousands."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from typing import Any, Self

from django.db.models import Count, F, FilteredRelation, Q, QuerySet

from naturali.core import clock
from naturali.turns.counting import digests
from naturali.turns.counting.record import lock_counts
from naturali.turns.doors import traits_of
from naturali.turns.facts import Counting, Tally
from naturali.turns.models import CountedArgument, CountedCall, Generation, ToolCall


@dataclass(frozen=True, slots=True)
class Selection:
    """A `Counting` in the record's terms."""

    tool: str
    party: dict[str, str]  # columns that must have these values
    values: dict[str, list[str]]  # the forms of each, by argument name; none for one that must be left out
    since: datetime | None
    summed: str  # the name of the argument to add up, if any


@dataclass(frozen=True, slots=True)
class Viewpoint:
    """The turn and the moment from which calls are counted."""

    project_id: str
    generation_id: str
    conversation_id: str
    tenant: str
    end_user: str
    at: datetime
    attempt_id: int = 0  # orders the calls of one instant, as imported ones often are

    @classmethod
    def of(cls, turn: Generation, at: datetime, attempt_id: int = 0) -> Self:
        party = (turn.conversation_id or "", turn.tenant, turn.end_user)
        return cls(turn.project_id, turn.id, *party, at, attempt_id)

    def select(self, wanted: Counting) -> Selection | None:
        """None if the turn names no such conversation or end user."""
        tool = digests.of_tool(self.project_id, self.tenant, wanted.tool)
        party = {}
        if wanted.within == "conversation":
            party["conversation_id"] = self.conversation_id
        if wanted.within == "end_user":
            party["end_user"] = digests.of_end_user(self.project_id, self.tenant, self.end_user)
        if not all(party.values()):
            return None
        values: dict[str, list[str]] = {}
        for name, value in wanted.arguments.items():
            forms = [] if value is None else digests.forms_of_value(self.project_id, tool, name, value)
            values[digests.of_name(self.project_id, name)] = forms
        since = self.at - wanted.window if wanted.window else None
        summed = wanted.summed and digests.of_name(self.project_id, wanted.summed)
        return Selection(tool, party, values, since, summed)


def time_of(door: str, turn_occurred_at: datetime, attempted_at: datetime) -> datetime:
    """An imported call was made when its turn was, not when we read it."""
    return turn_occurred_at if traits_of(door).is_past else attempted_at


@dataclass(slots=True)
class CurrentCounter:
    """Every live call so far. With `locks`, the count stays true until the transaction ends."""

    turn: Generation
    locks: bool = False
    was_asked: bool = field(default=False, init=False)

    def __call__(self, wanted: Counting) -> Tally | None:
        self.was_asked = True
        if self.locks:
            lock_counts(self.turn, wanted.tool)
        return _count(Viewpoint.of(self.turn, clock.now()), wanted, Q(is_live=True))


@dataclass(frozen=True, slots=True)
class PastCounter:
    """The calls before an attempt or, without one, before the turn. Only an import counts imported calls."""

    turn: Generation
    attempt: ToolCall | None = None

    def __call__(self, wanted: Counting) -> Tally | None:
        turn, attempt = self.turn, self.attempt
        while turn.door_traits.is_rerun and turn.initiator:  # a replay stands where its original stood
            turn, attempt = turn.initiator, None
        view = Viewpoint.of(turn, turn.occurred_at)
        if attempt:
            view = Viewpoint.of(turn, time_of(turn.door, turn.occurred_at, attempt.created_at), attempt.pk)
        earlier = Q(made_at__lt=view.at) | Q(made_at=view.at, attempt_id__lt=view.attempt_id)
        if not turn.door_traits.is_past:
            earlier &= Q(is_live=True)
        return _count(view, wanted, earlier)


def _count(view: Viewpoint, wanted: Counting, among: Q) -> Tally | None:
    if (selection := view.select(wanted)) is None:
        return None
    calls = CountedCall.objects.filter(among, **selection.party).exclude(generation_id=view.generation_id)
    if not any(selection.values.values()):  # else a value's digest names the tool, through a better index
        calls = calls.filter(tool=selection.tool)
    for name, forms in selection.values.items():
        is_left_out = ~Q(arguments__name=name)
        calls = calls.filter(Q(arguments__value__in=forms) if forms else is_left_out)
    if selection.since:
        calls = calls.filter(made_at__gt=selection.since)
    if not wanted.with_failed:
        calls = calls.filter(failed=False)
    if not selection.summed:
        return Tally(calls.count())
    by_amount = _with_amounts(calls, selection.summed).values_list("summed__amount").annotate(Count("pk"))
    return reduce(Tally.plus, (Tally.of(amount, count) for amount, count in by_amount), Tally())


def _with_amounts(calls: QuerySet[CountedCall], name: str) -> QuerySet[Any]:
    return calls.annotate(summed=FilteredRelation("arguments", condition=Q(arguments__name=name)))


_Moment = tuple[datetime, int]
_Key = tuple[str | None, ...]


@dataclass(slots=True)
class _Series:
    """When calls were made, oldest first."""

    moments: list[_Moment] = field(default_factory=list)
    before: list[Tally] = field(default_factory=lambda: [Tally()])  # each moment, and then after the last

    def add(self, moment: _Moment, call: Tally) -> None:
        self.moments.append(moment)
        self.before.append(self.before[-1].plus(call))

    def between(self, since: datetime | None, view: Viewpoint) -> Tally:
        start = bisect_right(self.moments, since, key=lambda moment: moment[0]) if since else 0
        return self.before[bisect_left(self.moments, (view.at, view.attempt_id))].minus(self.before[start])


@dataclass(slots=True)
class _Group:
    """The calls with one party and the same arguments."""

    calls: _Series = field(default_factory=_Series)
    by_turn: dict[str, _Series] = field(default_factory=lambda: defaultdict(_Series))


class RecordedCounts:
    """Live and imported calls in time order. Each tool's are read once, when a rule first counts them."""

    def __init__(self) -> None:
        self._groups: dict[_Key, dict[_Key, _Group]] = {}

    def count(self, view: Viewpoint, wanted: Counting) -> Tally | None:
        if (selection := view.select(wanted)) is None:
            return None
        grouping = (
            selection.tool,
            selection.summed,
            str(wanted.with_failed),
            *selection.party,
            *selection.values,
        )
        if grouping not in self._groups:
            self._groups[grouping] = _grouped(selection, wanted.with_failed)
        likeliest = [next(iter(forms), None) for forms in selection.values.values()]
        group = self._groups[grouping][(*selection.party.values(), *likeliest)]
        earlier = group.calls.between(selection.since, view)
        own = group.by_turn.get(view.generation_id)
        return earlier.minus(own.between(selection.since, view)) if own else earlier


def _grouped(selection: Selection, with_failed: bool) -> dict[_Key, _Group]:
    calls = CountedCall.objects.filter(tool=selection.tool)
    if not with_failed:
        calls = calls.filter(failed=False)
    arguments = CountedArgument.objects.filter(call__in=calls)
    digested = arguments.filter(name__in=selection.values).values_list("call", "name", "value")
    values = {(call, name): value for call, name, value in digested}
    amounts = dict(
        arguments.filter(name=selection.summed).values_list("call", "amount") if selection.summed else ()
    )
    in_order = calls.order_by("made_at", F("attempt_id").asc(nulls_first=True))
    groups: dict[_Key, _Group] = defaultdict(_Group)
    rows = in_order.values_list("pk", "made_at", "attempt_id", "generation_id", *selection.party)
    for pk, made_at, attempt_id, turn_id, *party in rows:
        its_values = [values.get((pk, name)) for name in selection.values]
        group = groups[(*party, *its_values)]
        moment, call = (made_at, attempt_id or 0), Tally.of(amounts.get(pk))
        group.calls.add(moment, call)
        group.by_turn[turn_id].add(moment, call)
    return groups
