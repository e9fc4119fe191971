from collections.abc import Sequence

from wiki.engine.keywords import find_phrase
from wiki.engine.wording import describe_phrases, quote
from wiki.kinds.check import FinishedTurn, Outcome, TurnCheck
from wiki.kinds.fields import Phrases
from wiki.kinds.inputs import CHECKED_PHRASES
from wiki.kinds.kind import Json
from wiki.parsing.quoting import QUOTE, any_phrase, has, quoted
from wiki.parsing.toolbox import Toolbox

# Any one phrase will do, so a line that joins them with "and" is not of this kind.
_LINE = rf"^(?:the )?reply says {QUOTE}(?: or {QUOTE})*$"


class Says(TurnCheck):
    """The reply holds one of the phrases."""

    phrases: Phrases

    type = "says"
    label = "The reply says something"
    menu_order = 80
    inputs = {"phrases": CHECKED_PHRASES}
    samples = [{"phrases": ["before tax"]}, {"phrases": ["terms and conditions", "退款"]}]

    def judge(self, turn: FinishedTurn) -> Outcome:
        if phrase := find_phrase(turn.said, self.phrases):
            return Outcome(True, f"The reply says {quote(phrase)}.")
        return Outcome(False, f"The reply does not say {describe_phrases(self.phrases)}.")

    def describe(self) -> str:
        return f"The reply must say {describe_phrases(self.phrases)}."

    def write_line(self) -> str:
        return f"the reply says {any_phrase(self.phrases)}"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        return cls.draft(phrases=quoted(line)) if has(_LINE, line) else None
