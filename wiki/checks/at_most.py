from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from naturali.turns.facts import Call, Counting, TurnFacts
from wiki.engine.calls import arguments_of, describe_arguments
from wiki.engine.conditions import Undecidable
from wiki.engine.periods import describe_period, length_of
from wiki.engine.wording import describe_times, join_words
from wiki.kinds.check import CallCheck, Outcome
from wiki.kinds.fields import Count, Holds, ListOf, Name, Period
from wiki.kinds.inputs import Choice, Commas, Duration, Number, Switch
from wiki.kinds.kind import Json
from wiki.parsing.counts import EXTENT, TIMES, read_extent, read_times
from wiki.parsing.quoting import code, cut, find
from wiki.parsing.toolbox import Toolbox

_WITHIN = {
    "tenant": "across all conversations",
    "end_user": "for each customer",
    "conversation": "in one conversation",
}
# In a line, "customer" could also be read as an argument, such as `customer_id`.
_WITHIN_IN_A_LINE = _WITHIN | {"end_user": "for each end user"}
_LINE = rf"^(?:(?:only|at most|no more than) )?{TIMES}(?: times?)?(?P<extent>{EXTENT})?$"
_COUNTING_FAILED = r"\b(?:counting|including) failed (?:calls|attempts)$"


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _usual_extent(fields: dict[str, Any]) -> Literal["tenant", "conversation"]:
    return "tenant" if fields["per"] else "conversation"


NameOrNames = Annotated[ListOf[Name], BeforeValidator(_as_list, json_schema_input_type=Name | ListOf[Name])]


class AtMost(CallCheck):
    """The tool has run fewer than `count` times with the same `per` arguments."""

    count: Count
    per: Annotated[NameOrNames, Holds.COUNTED_BY] = Field((), description="Without any, every call counts.")
    count_failed: bool = False
    within: Literal["conversation", "end_user", "tenant"] = Field(
        default_factory=_usual_extent, description="Left out: tenant with `per`, else conversation."
    )
    period: Period | None = Field(None, description="Such as 30d or 12h. Without it, calls count for ever.")

    type = "at_most"
    label = "It has not been called too often"
    menu_order = 40
    inputs = {
        "count": Number(
            "At most this many times",
            half=True,
            initial=1,
            called="The number of times",
            if_missing="Say how many times the tool may be called.",
        ),
        "per": Commas(
            "For each",
            placeholder="order_id",
            help="Empty: every call of the tool counts.",
            suggests="arguments",
            half=True,
        ),
        # A new limit starts from the widest count, which a second conversation cannot get round.
        "within": Choice(
            "Counted",
            {within: words.capitalize() for within, words in _WITHIN.items()},
            half=True,
            initial="tenant",
        ),
        "period": Duration(
            "In the last", placeholder="30 days", help="Empty: for ever.", half=True, called="The period"
        ),
        "count_failed": Switch("Failed attempts count too"),
    }
    advice = (
        'per and period are optional. within is "conversation", "end_user" or "tenant", '
        "which counts across all conversations."
    )
    samples = [
        {"count": 1, "per": ["order_id"], "within": "tenant", "period": "30d"},
        {"count": 2, "within": "end_user", "period": "12h", "count_failed": True},
        {"count": 3},
    ]

    @property
    def window(self) -> timedelta | None:
        """How far back calls count."""
        return length_of(self.period) if self.period else None

    def judge(self, call: Call, facts: TurnFacts) -> Outcome:
        same = {name: arguments_of(call).get(name) for name in self.per}
        if same and all(value is None for value in same.values()):
            raise Undecidable(f"the call has no {join_words(same, 'or')}")
        earlier = _count_calls(Counting(call.name, same, self.within, self.window, self.count_failed), call)
        has_room = earlier < self.count
        if has_room and self.within == "end_user" and not facts.end_user:
            raise Undecidable("the limit is for each customer, and this turn names no end user")
        how_often = f"had been called {describe_times(earlier)}" if earlier else "had not been called"
        limit = f"the limit is {self.count} {self._describe_extent()}"
        return Outcome(has_room, f"{call.name} {how_often} before{describe_arguments(same)}; {limit}.")

    def describe(self) -> str:
        failed = ", failed attempts included" if self.count_failed else ""
        return f"The tool may be called {self.describe_limit()}{failed}."

    def describe_limit(self) -> str:
        """Such as "at most once per order_id, across all conversations"."""
        per = f" per {join_words(self.per, 'and')}," if self.per else ""
        return f"at most {describe_times(self.count)}{per} {self._describe_extent()}"

    def _describe_extent(self) -> str:
        period = f" in {describe_period(self.period)}" if self.period else ""
        return _WITHIN[self.within] + period

    def write_line(self) -> str:
        line = f"at most {describe_times(self.count)}"
        if self.per:
            line += f" per {' and '.join(map(code, self.per))},"
        line += f" {_WITHIN_IN_A_LINE[self.within]}"
        if self.period:
            line += f", in {describe_period(self.period)}"
        if self.count_failed:
            line += ", counting failed calls"
        return line

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        """Also "only once per order" and "at most 3 times a day, counting failed calls"."""
        counting_failed = cut(_COUNTING_FAILED, line)
        found = find(_LINE, counting_failed[0] if counting_failed else line)
        if not found or not (extent := read_extent(found["extent"], toolbox, tools)):
            return None
        return cls.draft(count=read_times(found["count"]), count_failed=bool(counting_failed), **extent)


def _count_calls(wanted: Counting, call: Call) -> int:
    """The history also holds calls that only the caller knows of, but it does not say when they were made."""
    in_history = [past for past in call.history if wanted.covers(past)]
    recorded = call.count_earlier(wanted) if call.count_earlier else None
    if recorded is None:
        return len(in_history)
    counted = recorded + sum(past.this_turn for past in in_history)
    return counted if wanted.window else max(counted, len(in_history))
