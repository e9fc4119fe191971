from collections.abc import Sequence

from naturali.turns.facts import Call, TurnFacts
from wiki.engine.calls import require_readable
from wiki.engine.keywords import find_phrase
from wiki.engine.statements import find_statement
from wiki.engine.wording import describe_phrases, quote
from wiki.kinds.check import CallCheck, Outcome
from wiki.kinds.fields import Phrases
from wiki.kinds.inputs import CHECKED_PHRASES
from wiki.kinds.kind import Json
from wiki.parsing.quoting import QUOTES, any_phrase, find, quoted
from wiki.parsing.toolbox import Toolbox

_LINE = rf"^(?:the )?user (?:has )?(?:just )?(?:said|says) (?P<phrases>{QUOTES})$"


class UserSays(CallCheck):
    """The user's latest message states one of the phrases, and neither denies it nor merely asks."""

    phrases: Phrases

    type = "user_says"
    label = "The user has said certain words"
    menu_order = 30
    inputs = {"phrases": CHECKED_PHRASES}
    advice = "Use it only if the rule gives the very words."
    samples = [{"phrases": ["DELETE"]}, {"phrases": ["I confirm", 'yes, "really"']}]

    def judge(self, call: Call, facts: TurnFacts) -> Outcome:
        require_readable(facts.message)
        if phrase := find_statement(facts.message, self.phrases):
            return Outcome(True, f"The user's latest message says {quote(phrase)}.")
        if phrase := find_phrase(facts.message, self.phrases):
            return Outcome(False, f"The user's latest message only denies or asks about {quote(phrase)}.")
        return Outcome(False, f"The user's latest message does not say {describe_phrases(self.phrases)}.")

    def describe(self) -> str:
        return f"The user's latest message must say {describe_phrases(self.phrases)}."

    def write_line(self) -> str:
        return f"the user has just said {any_phrase(self.phrases)}"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
        found = find(_LINE, line)
        return cls.draft(phrases=quoted(found["phrases"])) if found else None
