"""A turn as plain data, so that a live turn, a preview and a backtest are judged by the same code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

from naturali.core.on_demand import OnDemand
from naturali.core.text import canonical_json
from naturali.turns.counting.amounts import EXACT, read_amount
from naturali.turns.gaps import Gap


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
    now: datetime | None = None  # the turn's own time, so that a backtest judges dates as the gate did
    gap: Gap | None = None  # what the record of a past turn lacks


@dataclass(frozen=True)
class PastCall:
    """A call that was made. Blocked and held attempts never become one.

    Its `result` is parsed as JSON where possible, and may be given as `Later`: few rules read one.
    """

    name: str
    args: Mapping[str, Any]
    result: Any = OnDemand()  # noqa: RUF009 - a descriptor, not a shared default
    ok: bool | None = None  # None until there is a result, and if its outcome is unknown
    settled: bool = True  # False if it shares a message with the call being judged, or is still running
    this_turn: bool = False


@dataclass(frozen=True, slots=True)
class Said:
    """One text that the agent wrote for the user."""

    text: str
    is_final: bool  # False for a remark that comes with tool calls
    calls: Sequence[PastCall]  # those that the conversation had made before it
    held: Sequence[str] = ()  # the tools whose calls in this turn wait for a person


class Tally(NamedTuple):
    """How many calls there were, and what a budget's argument adds up to over them."""

    calls: int = 0
    total: Decimal = Decimal(0)
    without_amount: int = 0  # the calls whose amount is not known

    @classmethod
    def of(cls, amount: Any, calls: int = 1) -> "Tally":
        """Calls with this amount each. A negative one gives nothing back."""
        number = read_amount(amount)
        if number is None:
            return cls(calls, without_amount=calls)
        return cls(calls, EXACT.multiply(max(number, Decimal(0)), calls))

    def plus(self, other: "Tally") -> "Tally":
        total = EXACT.add(self.total, other.total)
        return Tally(self.calls + other.calls, total, self.without_amount + other.without_amount)

    def minus(self, other: "Tally") -> "Tally":
        total = EXACT.subtract(self.total, other.total)
        return Tally(self.calls - other.calls, total, self.without_amount - other.without_amount)

    def at_least(self, other: "Tally") -> "Tally":
        """Of two accounts that may each lack some of the same calls."""
        without_amount = max(self.without_amount, other.without_amount)
        return Tally(max(self.calls, other.calls), max(self.total, other.total), without_amount)


@dataclass(frozen=True, slots=True)
class Counting:
    """Which calls a limit counts."""

    tool: str
    arguments: Mapping[str, Any]  # those that must be the same; None stands for one that is left out
    within: str  # "conversation", "end_user" or "tenant"
    window: timedelta | None = None
    with_failed: bool = False
    summed: str = ""  # the argument that a budget adds up

    def tally(self, history: Iterable[PastCall]) -> Tally:
        tallies = (Tally.of(past.args.get(self.summed)) for past in history if self.covers(past))
        return reduce(Tally.plus, tallies, Tally())

    def covers(self, past: PastCall) -> bool:
        """A call with no known outcome counts: it may have taken effect, or may yet."""
        if past.name != self.tool or (past.ok is False and not self.with_failed):
            return False
        return all(spelling(past.args.get(name)) == spelling(value) for name, value in self.arguments.items())


def spelling(value: Any) -> str:
    """Order 1001 is order "1001", and " a1" is "A1": a model must not get round a limit by retyping an id."""
    if isinstance(value, list):
        return canonical_json([spelling(item) for item in value])
    text = value if isinstance(value, str) else canonical_json(value)
    return text.strip().casefold()


# Such calls that other turns made earlier. None if the turn names no such conversation or end user.
Counter = Callable[[Counting], Tally | None]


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
    count_earlier: Counter | None = None  # without it, only `history` is counted
