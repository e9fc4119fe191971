"""Joining runs into conversations: by their session, or else by the history that each was given."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from naturali.doors.spans.model_calls import words_in
from naturali.doors.spans.runs import Run
from naturali.doors.spans.span import as_time
from naturali.doors.spans.steps import once_each
from naturali.turns.shapes.pieces import Json

Exchange = tuple[str, str]  # the user's words and the reply


@dataclass(eq=False)
class Session:
    runs: list[Run] = field(default_factory=list)
    messages: list[Json] = field(default_factory=list)
    name: str = ""
    end_user: str = ""
    tenant: str = ""
    latest: Exchange | None = None

    def add(self, run: Run) -> None:
        new = [*self._unseen(run.history), *(message for turn in run.turns for message in turn.messages)]
        self.messages += new
        self.runs.append(run)
        self.name = self.name or run.session
        self.end_user, self.tenant = self.end_user or run.end_user, self.tenant or run.tenant
        self.latest = _last_exchange(new) or self.latest

    def _unseen(self, history: list[Json]) -> list[Json]:
        """The turns whose own traces are missing."""
        if not self.runs:
            return history
        ends = [end for end, exchange in _exchanges(history) if exchange == self.latest]
        return history[ends[-1] :] if ends else []

    def as_conversation(self) -> dict[str, Any]:
        first = self.runs[0].turns[0]
        fields = {
            "id": self.name or first.trace_id,
            "is_piece": bool(self.name),  # another export may hold its other traces
            "messages": self.messages,
            "tools": once_each(tool for run in self.runs for tool in run.tools),
            "end_user": self.end_user,
            "tenant": self.tenant,
            "created_at": as_time(first.start).isoformat(),
        }
        return {name: value for name, value in fields.items() if value}


class _Waiting:
    """The sessions that have one name, or end alike. A name may be as plain as "default", for all end users."""

    def __init__(self) -> None:
        self._places = count()
        self._all: dict[Session, int] = {}  # in the order in which they came
        self._by_end_user: dict[str, dict[Session, int]] = defaultdict(dict)

    def put(self, session: Session) -> None:
        self._all[session] = self._by_end_user[session.end_user][session] = next(self._places)

    def take(self, run: Run) -> Session | None:
        """The latest that may be this run's."""
        groups = [self._by_end_user[run.end_user], self._by_end_user[""]] if run.end_user else [self._all]
        latest = (next((each for each in reversed(group) if _may_share(each, run)), None) for group in groups)
        session = max(filter(None, latest), key=self._all.__getitem__, default=None)
        if session:
            del self._all[session], self._by_end_user[session.end_user][session]
        return session


def join_runs(runs: Iterable[Run]) -> list[Session]:
    sessions: list[Session] = []
    waiting: dict[str | Exchange, _Waiting] = defaultdict(_Waiting)
    for run in sorted(runs, key=lambda run: run.turns[0].start):
        key = run.session or _last_exchange(run.history)
        session = waiting[key].take(run) if key else None
        if session is None:
            session = Session()
            sessions.append(session)
        session.add(run)
        if key := run.session or _last_exchange(run.turns[-1].messages):
            waiting[key].put(session)
    return sessions


def _may_share(session: Session, run: Run) -> bool:
    return session.tenant == run.tenant or not session.tenant or not run.tenant


def _last_exchange(messages: list[Json]) -> Exchange | None:
    return next((exchange for _, exchange in reversed(_exchanges(messages))), None)


def _exchanges(messages: list[Json]) -> list[tuple[int, Exchange]]:
    """Each with the index after its reply."""
    found = []
    asked = ""
    for index, message in enumerate(messages):
        if message["role"] == "user":
            asked = words_in(message)
        elif message["role"] == "assistant" and not message.get("tool_calls") and words_in(message):
            found.append((index + 1, (asked, words_in(message))))
    return found
