from collections.abc import Sequence

from naturali.turns.facts import Call, TurnFacts
from wiki.engine.calls import require_readable
from wiki.engine.consent import is_clear_yes
from wiki.kinds.check import CallCheck, Outcome
from wiki.kinds.kind import Json
from wiki.parsing.quoting import has
from wiki.parsing.toolbox import Toolbox

_LINE = r"^(?:user_agrees|(?:the )?user (?:has )?(?:just )?agree[sd])$"


class UserAgrees(CallCheck):
    """The user has just given a clear yes."""

    type = "user_agrees"
    label = "The user has given a clear yes"
    menu_order = 20
    note = "“Sure, go ahead” passes. A no, a question, a maybe or a “yes, but only if…” does not."
    advice = "Use it for any rule about consent or confirmation."
    samples = [{}]

    def judge(self, call: Call, facts: TurnFacts) -> Outcome:
        require_readable(facts.message, facts.new_input)
        if is_clear_yes(facts.message, facts.new_input):
            return Outcome(True, "The user's latest message is a clear yes.")
        advice = "Say what you will do, and get a clear yes first."
        return Outcome(False, f"The user's latest message is not a clear yes. {advice}")

    def describe(self) -> str:
        return "The user's latest message must be a clear yes."

    def write_line(self) -> str:
        return "the user has just agreed"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        return cls.draft() if has(_LINE, line) else None
