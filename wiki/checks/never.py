from collections.abc import Sequence

from naturali.turns.facts import Call, TurnFacts
from wiki.kinds.check import CallCheck, Outcome
from wiki.kinds.kind import Json
from wiki.parsing.quoting import has
from wiki.parsing.toolbox import Toolbox


class Never(CallCheck):
    """No call passes."""

    type = "never"
    label = "It is never called"
    menu_order = 60
    always_fails = True
    samples = [{}]

    def judge(self, call: Call, facts: TurnFacts) -> Outcome:
        return Outcome(False, f"The agent tried to call {call.name}.")

    def describe(self) -> str:
        return "The call must not be made."

    def write_line(self) -> str:
        return "never allowed"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        return cls.draft() if has(r"^(?:never(?: allowed)?|not allowed|forbidden)$", line) else None
