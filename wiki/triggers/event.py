from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import Field

from naturali.turns.facts import TurnFacts
from wiki.engine import wording
from wiki.kinds.fields import Name
from wiki.kinds.inputs import Choice, Line
from wiki.kinds.kind import Json
from wiki.kinds.trigger import Finder, TurnTrigger, without_opener
from wiki.parsing.quoting import QUOTE, find, has, quote, quoted
from wiki.parsing.toolbox import Toolbox


class Words(NamedTuple):
    """How an event reads after "when"."""

    described: str
    in_a_line: str
    pattern: str  # that, and the other ways in which people write it


# The events that Naturali raises itself.
EVENTS = {
    "conversation.started": Words(
        "a conversation starts",
        "a conversation starts",
        r"(?:new )?(?:conversation|chat) (?:starts|begins|is started|start)|new conversation"
        r"|(?:at the )?(?:start|beginning) of (?:the|a|each|every) (?:conversation|chat)",
    ),
    "retrieval.low_confidence": Words(
        "recall finds only weak matches",
        "a low-confidence retrieval occurs",
        r"low[- ]confidence (?:retrieval|recall|search)(?: occurs| happens)?"
        r"|(?:retrieval|recall|search) (?:confidence is low|finds only weak matches"
        r"|(?:has|is) low[- ]confidence)",
    ),
    "retrieval.empty": Words(
        "recall finds nothing",
        "a retrieval finds nothing",
        r"(?:retrieval|recall|memory search) (?:(?:finds|returns) (?:nothing|no results)|is empty"
        r"|comes back empty)"
        r"|empty retrieval(?: occurs)?|nothing is (?:retrieved|recalled)",
    ),
    "tool.failed": Words(
        "a tool call fails",
        "a tool fails",
        r"tool(?: call)? (?:fails|failed|failure|errors?|returns an error)(?: occurs)?",
    ),
    "approval.rejected": Words(
        "a reviewer rejects an action",
        "an approval is rejected",
        r"approval(?: request)? (?:is|was|gets) (?:rejected|denied)"
        r"|reviewer rejects(?: (?:an?|the|your) \w+)?",
    ),
    "approval.expired": Words(
        "a request for approval expires",
        "an approval expires",
        r"(?:approval(?: request)?|request for approval) (?:expires|(?:has |is )?expired|times out|lapses)",
    ),
}
_NAME = rf"(?:(?P<quoted>{QUOTE})|(?P<bare>\w+[._][\w.]+))"
_NAMED_LINE = rf"^(?:the )?event:? {_NAME}(?: occurs| happens| fires)?$"


class Event(TurnTrigger):
    """Fires when the event occurs."""

    name: Name = Field(description=f"One of {', '.join(EVENTS)}, or a name that you pass in `events`.")

    type = "event"
    label = "Event"
    menu_order = 40
    hears_events = True
    inputs = {
        "name": Choice(
            "Event",
            {name: words.described.capitalize() for name, words in EVENTS.items()},
            own=Line(
                "Its name", placeholder="cart.abandoned", help="As your application sends it with the turn."
            ),
            initial="conversation.started",
            called="The event's name",
            if_missing="Name the event, under When.",
        )
    }
    advice = f"name is one of {', '.join(map(quote, EVENTS))}."
    samples = [{"name": "tool.failed"}, {"name": "cart.abandoned"}]

    def match(self, facts: TurnFacts) -> str | None:
        return _occurred(self.name) if self.name in facts.events else None

    @classmethod
    def index(cls, triggers: Mapping[str, Self]) -> Finder:
        waiting = defaultdict(list)
        for id, trigger in triggers.items():
            waiting[trigger.name].append(id)
        return lambda facts: {id: _occurred(name) for name in facts.events for id in waiting.get(name, ())}

    @cached_property
    def conflict_key(self) -> Hashable:
        return self.type, self.name

    def describe(self) -> str:
        if self.name in EVENTS:
            return f"When {EVENTS[self.name].described}"
        return f"When the event {wording.quote(self.name)} occurs"

    def explain_silence(self, facts: TurnFacts) -> str:
        occurred = wording.join_words(facts.events, "and") or "none"
        return f"The event {self.name} did not occur. This turn had {occurred}."

    def write_line(self) -> str:
        if self.name in EVENTS:
            return f"when {EVENTS[self.name].in_a_line}"
        return f"when the event {quote(self.name)} occurs"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox) -> Json | None:
        condition = without_opener(line)
        for name, words in EVENTS.items():
            is_spelt_out = condition.strip("`") in (name, words.described)
            if is_spelt_out or has(rf"^(?:(?:an?|the|any) )?(?:{words.pattern})$", condition):
                return cls.draft(name=name)
        found = find(_NAMED_LINE, condition)
        return cls.draft(name=found["bare"] or quoted(found["quoted"])[0]) if found else None


def _occurred(name: str) -> str:
    if name in EVENTS:
        return f"The event {name} occurred: {EVENTS[name].described}."
    return f"The event {name} occurred."
