"""A turn as plain data, so that a live turn, a preview and a backtest are judged by the same code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class TurnFacts:
    """Who is talking to whom. Absent strings are empty."""

    message: str = ""  # the latest user text
    agent_id: str = ""
    agent_role: str = ""
    tenant: str = ""
    end_user: str = ""
    events: Sequence[str] = ()
    tool_names: Sequence[str] = ()  # the tools on offer
    metadata: Mapping[str, Any] = field(default_factory=dict)
    new_input: str = ""  # all that the user wrote since the agent last spoke, which may be several messages


@dataclass(frozen=True, slots=True)
class PastCall:
    """A call that was made. Blocked and held attempts never become one."""

    name: str
    args: Mapping[str, Any]
    result: Any = None  # parsed as JSON where possible
    ok: bool | None = None  # None while the result is unknown
    settled: bool = True  # False if it shares a message with the call being judged, or is still running
    this_turn: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call to be judged, with everything that came before it."""

    name: str
    args: Mapping[str, Any] | None  # None when the model did not send a JSON object
    id: str = ""
    assistant_text: str = ""
    parallel_calls: int = 1  # how many calls its message holds, itself included
    history: Sequence[PastCall] = ()  # oldest first
    schema: Mapping[str, Any] | None = None  # the tool's JSON Schema, where known
