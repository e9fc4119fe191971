"""A project's past calls, for the finder. They are read when it first asks, and once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache

from naturali.embeddings import Embedder, EmbedderUnavailable, get_embedder
from naturali.turns.gaps import Gap
from naturali.turns.models import Generation, ToolCall, is_ok
from naturali.turns.recorded import RecordedAttempt, RecordedTurn, backtest_window, recorded_turns
from wiki.finding.logs import Example, Logs
from wiki.selectors.tools import project_tools
from wiki.trials.backtest import DEFAULT_LIMIT

Attempts = list[tuple[RecordedTurn, RecordedAttempt]]
# For these approval ids, whether a person let the call through.
Decisions = Callable[[Collection[str]], Mapping[str, bool]]

_TURNS_AT_ONCE = 5000  # SQLite limits a statement's parameters


def load_logs(
    project_id: str,
    *,
    agent_id: str = "",
    decisions: Decisions | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Logs:
    """Of the newest `limit` turns."""

    @cache
    def attempts_by_tool() -> dict[str, Attempts]:
        by_tool = defaultdict(list)
        for turn in _turns_with_calls(project_id, agent_id, limit):
            for attempt in reversed(turn.attempts):
                by_tool[attempt.name].append((turn, attempt))
        return by_tool

    @cache
    def calls_of(tool_name: str) -> Sequence[Example]:
        attempts = _once_each(attempts_by_tool().get(tool_name, []))
        held = [attempt.approval_id for _, attempt in attempts if attempt.approval_id]
        decided = decisions(held) if decisions else {}
        return [_example(turn, attempt, decided) for turn, attempt in attempts]

    return Logs(project_tools(project_id), calls_of, _embedder())


def _turns_with_calls(project_id: str, agent_id: str, limit: int) -> Iterator[RecordedTurn]:
    """Of the newest `limit` turns, newest first."""
    window = backtest_window(project_id, agent_id=agent_id).exclude(gap__in=[Gap.CONTENT, Gap.HISTORY])
    calls = ToolCall.objects.filter(generation__in=window[:limit].values("pk"))
    with_calls = Generation.objects.filter(pk__in=calls.values("generation_id"))
    ids = list(with_calls.order_by("-occurred_at").values_list("pk", flat=True))
    for start in range(0, len(ids), _TURNS_AT_ONCE):
        turns = Generation.objects.filter(pk__in=ids[start : start + _TURNS_AT_ONCE])
        yield from recorded_turns(project_id, turns.order_by("-occurred_at"))


def _once_each(attempts: Attempts) -> Attempts:
    """A held call that the agent made again is one call: the first, which the reviewer saw."""
    return list({attempt.approval_id or attempt.id: (turn, attempt) for turn, attempt in attempts}.values())


def _example(turn: RecordedTurn, attempt: RecordedAttempt, decisions: Mapping[str, bool]) -> Example:
    approved = decisions.get(attempt.approval_id)
    if approved is None and attempt.approval_id and attempt.made:
        approved = attempt.edited_arguments is None
    failed = is_ok(attempt.outcome) is False
    return Example(turn.describe(attempt), turn.facts, attempt.id, turn.id, approved, failed)


def _embedder() -> Embedder | None:
    try:
        return get_embedder()
    except EmbedderUnavailable:
        return None
