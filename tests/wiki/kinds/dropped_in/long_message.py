from naturali.turns.facts import TurnFacts
from wiki.kinds.fields import Count
from wiki.kinds.inputs import Number
from wiki.kinds.kind import Json
from wiki.kinds.trigger import TurnTrigger, without_opener
from wiki.parsing.quoting import find
from wiki.parsing.toolbox import Toolbox


class LongMessage(TurnTrigger):
    """Fires on a message of more than so many words."""

    words: Count

    type = "long_message"
    label = "Length"
    reads_message = True
    inputs = {"words": Number("More words than")}
    samples = [{"words": 100}]

    def match(self, facts: TurnFacts) -> str | None:
        return "The message is long." if len(facts.message.split()) > self.words else None

    def describe(self) -> str:
        return f"When the message has over {self.words} words"

    def write_line(self) -> str:
        return f"the message has over {self.words} words"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox) -> Json | None:
        found = find(r"^the message has over (?P<words>\d{1,9}) words$", without_opener(line))
        return cls.draft(words=int(found["words"])) if found else None
