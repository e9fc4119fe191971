"""Stand-ins for a stored check or trigger that cannot be read, as when the file of its kind is gone.

Its rule still loads, shows and can be retired. It says what is wrong, and as a gate it asks a person.
"""

import json
from collections.abc import Sequence
from typing import ClassVar

from naturali.turns.facts import Call, TurnFacts
from wiki.engine.conditions import Undecidable
from wiki.kinds.check import CallCheck, Outcome
from wiki.kinds.kind import Json, Kind
from wiki.kinds.trigger import CallMatch, CallTrigger
from wiki.parsing.quoting import QUOTE, has, quote
from wiki.parsing.toolbox import Toolbox


class Unreadable(Kind):
    type = "unreadable"
    part: ClassVar[str]

    stored: str  # its JSON, as text

    def to_json(self) -> Json:
        stored: Json = json.loads(self.stored)
        return stored

    @property
    def quoted_type(self) -> str:
        return quote(str(self.to_json().get("type")))

    @property
    def problem(self) -> str:
        return f"this server cannot read the {self.part} {self.quoted_type}"

    def write_line(self) -> str:
        return f"unreadable {self.quoted_type}"


def _read_line(line: str) -> Json | None:
    """A draft that is refused, so that the line is not taken for some other kind."""
    return {"type": line} if has(f"^unreadable {QUOTE}$", line) else None


class UnreadableCheck(Unreadable, CallCheck):
    part = "check"

    def judge(self, call: Call, facts: TurnFacts) -> Outcome:
        raise Undecidable(self.problem)

    def describe(self) -> str:
        return f"It cannot be decided: {self.problem}."

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        return _read_line(line)


class UnreadableTrigger(Unreadable, CallTrigger):
    part = "trigger"

    gates: bool  # then any call may be one that it was to stop. Otherwise it never fires.

    def covers(self, tool_name: str) -> bool:
        return self.gates

    def match(self, call: Call, facts: TurnFacts) -> CallMatch:
        raise Undecidable(self.problem)

    def describe(self) -> str:
        return f"On an unknown condition ({self.problem})"

    def explain_silence(self, called: Sequence[str]) -> str:
        return self.explain_trial()

    def explain_trial(self) -> str:
        return f"It cannot be matched: {self.problem}."

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox) -> Json | None:
        return _read_line(line)
