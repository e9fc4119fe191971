"""Which tool calls a phrase is about: "refunds over $200" is `issue_refund` with `args.amount > 200`."""

from dataclasses import dataclass, field, replace
from typing import Any

from wiki.parsing.amounts import find_limit
from wiki.parsing.conditions import read_condition
from wiki.parsing.quoting import cut, find, has
from wiki.parsing.toolbox import Toolbox
from wiki.parsing.words import senses

_ANY_TOOL = r"^(?:(?:call|us|do)\w* )?(?:(?:any|every|all)(?: other)? tools?(?: calls?)?|anything else)$"


@dataclass(frozen=True, slots=True)
class Act:
    tools: list[str]
    except_tools: list[str] = field(default_factory=list)
    when: str | None = None
    unchecked: str = ""  # words that narrow the act in a way that a call does not show

    @property
    def trigger(self) -> dict[str, Any]:
        return {"type": "tool", "tools": self.tools, "except_tools": self.except_tools, "when": self.when}

    def also(self, cel: str) -> "Act":
        return replace(self, when=f"{self.when} && {cel}" if self.when else cel)


def read_act(phrase: str, toolbox: Toolbox, *, noun: bool = False) -> Act | None:
    phrase, condition = cut(r" (?:when|if|where) ", phrase) or (phrase, "")
    phrase, exceptions = cut(r" (?:except(?: for)?|other than|but not) ", phrase) or (phrase, "")
    limit = find_limit(phrase)
    deed = limit.removed_from(phrase) if limit else phrase
    tools = _tools(deed, toolbox, noun)
    if not tools:
        return None
    act = Act(tools, toolbox.named(f"calling {exceptions}") or toolbox.doing(exceptions, noun=True))
    if exceptions and not act.except_tools:
        act = replace(act, unchecked=f"except {exceptions}")
    if tools != ["*"]:
        act = narrow(act, phrase, toolbox)
    if cel := read_condition(condition, "args", toolbox.arguments(tools) or ["amount"]):
        return act.also(cel)
    return narrow(act, condition, toolbox)


def _tools(deed: str, toolbox: Toolbox, noun: bool) -> list[str]:
    if has(_ANY_TOOL, deed):
        return ["*"]
    if names := toolbox.named(deed) or toolbox.doing(deed, noun=noun):
        return names
    # "The refund tool" is a tool even in a project that has not shown us its tools yet.
    found = find(r"\b(?:the|a|any) (?P<word>[a-z]+) tool$", deed)
    return [f"*{found['word'].lower()}*"] if found and found["word"] not in ("other", "same") else []


def narrow(act: Act, phrase: str, toolbox: Toolbox) -> Act:
    """Add what the phrase says about the call's arguments, and note the words that say something else."""
    explained: set[str] = set()
    if (limit := find_limit(phrase)) and (cel := toolbox.limit_condition(limit, phrase, act.tools)):
        act, phrase = act.also(cel), limit.removed_from(phrase)
        explained = set(senses(cel))
    elif limit:
        return replace(act, unchecked=phrase[limit.start : limit.end])
    choice = toolbox.choice_condition(phrase, act.tools)
    if choice and not toolbox.unexplained(phrase, act.tools, explained | choice[1]):
        return act.also(choice[0])
    unexplained = " ".join(toolbox.unexplained(phrase, act.tools, explained))
    return replace(act, unchecked=act.unchecked or unexplained)
