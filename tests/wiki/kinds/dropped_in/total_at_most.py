from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from naturali.turns.facts import Call, TurnFacts
from wiki.engine.calls import arguments_of
from wiki.engine.conditions import Undecidable
from wiki.kinds.check import CallCheck, Outcome
from wiki.kinds.fields import Holds, Name
from wiki.kinds.inputs import Line, Number
from wiki.kinds.kind import Json
from wiki.parsing.quoting import QUOTE, code, find, quoted
from wiki.parsing.toolbox import Toolbox


class TotalAtMost(CallCheck):
    """One argument, summed over the conversation's calls to the tool, stays within `limit`."""

    argument: Name
    limit: Annotated[int, Field(gt=0), Holds.NUMBERS]

    type = "total_at_most"
    label = "A total stays within a limit"
    inputs = {
        "argument": Line("The sum of", suggests="arguments", half=True),
        "limit": Number("Up to", half=True),
    }
    samples = [{"argument": "amount", "limit": 500}]

    def judge(self, call: Call, facts: TurnFacts) -> Outcome:
        if (amount := arguments_of(call).get(self.argument)) is None:
            raise Undecidable(f"the call has no {self.argument}")
        earlier = [past.args.get(self.argument, 0) for past in call.history if past.name == call.name]
        total = amount + sum(earlier)
        return Outcome(total <= self.limit, f"The total would be {total}; the limit is {self.limit}.")

    def describe(self) -> str:
        return f"The total {self.argument} may be {self.limit} at most."

    def write_line(self) -> str:
        return f"{code(self.argument)} totals at most {self.limit}"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        found = find(rf"^{QUOTE} totals at most (?P<limit>\d{{1,9}})$", line)
        return cls.draft(argument=quoted(line)[0], limit=int(found["limit"])) if found else None
