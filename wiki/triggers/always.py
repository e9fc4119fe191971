from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Self

from naturali.turns.facts import TurnFacts
from wiki.kinds.kind import Json
from wiki.kinds.trigger import Finder, TurnTrigger
from wiki.parsing.quoting import has
from wiki.parsing.toolbox import Toolbox

_LINE = (
    r"^(?:always|\*|any|all|none|at all times|every time|(?:on |in |for )?(?:every|each|any|all) "
    r"(?:turn|message|reply|conversation)s?)$"
)
_MATCHED = "It applies to every turn."


class Always(TurnTrigger):
    """Fires on every turn."""

    type = "always"
    label = "Always"
    menu_order = 50
    note = "On every turn in the rule’s scope."
    unconditional = True
    samples = [{}]

    def match(self, facts: TurnFacts) -> str:
        return _MATCHED

    @classmethod
    def index(cls, triggers: Mapping[str, Self]) -> Finder:
        fired = dict.fromkeys(triggers, _MATCHED)
        return lambda facts: fired

    @cached_property
    def conflict_key(self) -> Hashable | None:
        return None

    def describe(self) -> str:
        return "On every turn"

    def write_line(self) -> str:
        return "always"

    @classmethod
    def read_line(cls, line: str, toolbox: Toolbox) -> Json | None:
        return cls.draft() if has(_LINE, line) else None
