"""A span as plain data, so that describing one needs no SDK."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypedDict

Headers = dict[str, str]  # W3C trace context: `traceparent`, and perhaps `tracestate`
Mask = Callable[[Any], Any]

TURN = "turn"  # the key of the span that all others of a turn descend from


class TraceContext(TypedDict):
    """Where a turn stands in a trace. It is stored with the turn, so that any process can add to its tree."""

    own: Headers
    parent: Headers


@dataclass(frozen=True, kw_only=True)
class Span:
    name: str
    started_at: datetime
    ended_at: datetime
    key: str = ""  # unique within the turn, for a span that others name as their `parent_key`
    parent_key: str = TURN
    is_request: bool = False  # to another service
    # Ids, names, decisions and figures: never what somebody said, or a text that may quote it.
    attributes: dict[str, Any] = field(default_factory=dict)
    error_type: str = ""
    # These two leave only if the operator has asked for content.
    content: dict[str, Any] = field(default_factory=dict)
    error: str = ""
