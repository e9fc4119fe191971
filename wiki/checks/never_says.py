from collections.abc import Sequence

from wiki.engine.keywords import find_phrase
from wiki.engine.wording import describe_phrases, quote
from wiki.kinds.check import FinishedTurn, Outcome, TurnCheck
from wiki.kinds.fields import Phrases
from wiki.kinds.inputs import CHECKED_PHRASES
from wiki.kinds.kind import Json
from wiki.parsing.quoting import QUOTES, any_phrase, has, quoted
from wiki.parsing.toolbox import Toolbox

_LINE = rf"^(?:the )?reply never says {QUOTES}$"


class NeverSays(TurnCheck):
    """The reply holds none of the phrases."""

    phrases: Phrases

    type = "never_says"
    label = "The reply does not say something"
    menu_order = 90
    inputs = {"phrases": CHECKED_PHRASES}
    samples = [{"phrases": ["guarantee"]}, {"phrases": ["final, no returns", "always"]}]

    def judge(self, turn: FinishedTurn) -> Outcome:
        if phrase := find_phrase(turn.said, self.phrases):
            return Outcome(False, f"The reply says {quote(phrase)}.")
        return Outcome(True, f"The reply does not say {describe_phrases(self.phrases)}.")

    def describe(self) -> str:
        return f"The reply must not say {describe_phrases(self.phrases)}."

    def write_line(self) -> str:
        return f"the reply never says {any_phrase(self.phrases)}"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        return cls.draft(phrases=quoted(line)) if has(_LINE, line) else None
