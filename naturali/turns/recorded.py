"""Past turns as plain data, read in a few queries, for backtests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from naturali.turns import history
from naturali.turns.counting.counters import RecordedCounts, Viewpoint, time_of
from naturali.turns.doors import RERUN_DOORS
from naturali.turns.facts import Call, PastCall, TurnFacts
from naturali.turns.models import Generation, ToolCall
from naturali.turns.parts.formats import LINES, NAMES
from naturali.turns.parts.reading import Texts
from naturali.turns.seen_tools import Schema, tool_schemas


@dataclass(slots=True)
class RecordedAttempt:
    generation_id: str
    id: int
    created_at: datetime
    position: int
    call_id: str
    name: str
    arguments: Any
    edited_arguments: Any
    assistant_text: str
    parallel_calls: int
    message_index: int
    decision: str
    approval_id: str
    made: bool
    result: Any
    outcome: str
    settled_from: int | None


@dataclass(slots=True)
class RecordedTurn:
    id: str
    trace_id: str
    external_id: str
    occurred_at: datetime
    completed: bool
    facts: TurnFacts
    input_index: int
    output_text: str
    output_index: int
    attempts: Sequence[RecordedAttempt]
    earlier_calls: Sequence[PastCall]
    schemas: dict[str, Schema]
    project_id: str
    conversation_id: str
    door: str
    counts: RecordedCounts

    def describe(self, attempt: RecordedAttempt) -> Call:
        """The attempt as the gate saw it, or would have."""
        party = (self.conversation_id, self.facts.tenant, self.facts.end_user)
        at = time_of(self.door, self.occurred_at, attempt.created_at)
        counter = partial(self.counts.count, Viewpoint(self.project_id, self.id, *party, at, attempt.id))
        schema = self.schemas.get(attempt.name)
        return history.describe(attempt, self.attempts, self.earlier_calls, schema, counter)

    @property
    def made_calls(self) -> list[PastCall]:
        return [*self.earlier_calls, *history.made_in_turn(self.attempts)]


_TOOL_NAMES = "transcript__tool_names_part__text"
_SUPPLIED = "transcript__prior_calls_part"
_TURN_COLUMNS = (
    *("id", "trace_id", "occurred_at", "door", "status", "conversation_id", "conversation__external_id"),
    *("agent_id", "agent__role", "tenant", "end_user", "events", "metadata"),
    *("user_text", "input_text", "input_index", "output_text", "output_index"),
    *(_TOOL_NAMES, _SUPPLIED),
)


def backtest_window(
    project_id: str, *, agent_id: str = "", since: datetime | None = None
) -> QuerySet[Generation]:
    """The turns worth testing a rule on, newest first. Slice it before passing it to `recorded_turns`."""
    turns = Generation.objects.filter(project_id=project_id, erased_at=None).exclude(door__in=RERUN_DOORS)
    turns = turns.filter(agent_id=agent_id) if agent_id else turns
    turns = turns.filter(occurred_at__gte=since) if since else turns
    return turns.exclude(source="memory_rule").order_by("-occurred_at")


def recorded_turns(
    project_id: str, window: QuerySet[Generation], *, with_calls: bool = True
) -> Iterator[RecordedTurn]:
    """`with_calls=False` skips reading tool calls, for a rule that looks at none."""
    attempts, earlier = _read_calls(project_id, window) if with_calls else ({}, {})
    schemas_of = cache(partial(tool_schemas, project_id))
    counts = RecordedCounts()
    rows = list(window.values(*_TURN_COLUMNS))
    supplied = Texts(project_id, (row[_SUPPLIED] for row in rows))
    for row in rows:
        facts = TurnFacts(
            row["user_text"],
            row["agent_id"] or "",
            row["agent__role"] or "",
            row["tenant"],
            row["end_user"],
            row["events"],
            NAMES.read(row[_TOOL_NAMES] or ""),
            row["metadata"] or {},
            row["input_text"],
        )
        yield RecordedTurn(
            id=row["id"],
            trace_id=row["trace_id"],
            external_id=row["conversation__external_id"] or "",
            occurred_at=row["occurred_at"],
            completed=row["status"] == Generation.Status.COMPLETED,
            facts=facts,
            input_index=row["input_index"],
            output_text=row["output_text"],
            output_index=row["output_index"],
            attempts=attempts.get(row["id"], ()),
            earlier_calls=earlier.get(row["id"]) or _calls_at(row[_SUPPLIED], supplied),
            schemas=schemas_of(row["agent_id"]),
            project_id=project_id,
            conversation_id=row["conversation_id"] or "",
            door=row["door"],
            counts=counts,
        )


def _read_calls(
    project_id: str,
    window: QuerySet[Generation],
) -> tuple[dict[str, list[RecordedAttempt]], dict[str, list[PastCall]]]:
    """Each turn's attempts, and the calls before it in its conversation, also from outside the window."""
    in_conversations = Generation.objects.filter(conversation_id__in=window.values("conversation_id"))
    wanted = Q(generation__in=window.values("id")) | Q(generation__in=in_conversations)
    attempts: dict[str, list[RecordedAttempt]] = defaultdict(list)
    for row in ToolCall.objects.filter(wanted).values_list(
        *(column.name for column in fields(RecordedAttempt))
    ):
        attempts[row[0]].append(RecordedAttempt(*row))
    earlier: dict[str, list[PastCall]] = {}
    so_far: dict[str | None, list[PastCall]] = {}
    turns = in_conversations.order_by("created_at").values_list("id", "conversation_id", _SUPPLIED)
    supplied = Texts(project_id, (root for _, _, root in turns))
    for turn_id, conversation_id, root in turns:
        earlier[turn_id] = _calls_at(root, supplied) or so_far.get(conversation_id, [])
        made = [history.past_call(attempt) for attempt in attempts.get(turn_id, ()) if attempt.made]
        so_far[conversation_id] = [*earlier[turn_id], *made] if made else earlier[turn_id]
    return attempts, earlier


def _calls_at(root: UUID | None, texts: Texts) -> list[PastCall]:
    return history.load_calls(LINES.read(texts.get(root)))
