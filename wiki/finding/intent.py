"""What words ask to be done with a call, and for whom, whichever calls they are about."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from wiki.finding.readings import END_USER, EVERYONE, TENANT
from wiki.finding.said import Said
from wiki.parsing.demands import read_demand
from wiki.parsing.quoting import drop, has
from wiki.parsing.toolbox import Toolbox
from wiki.parsing.tools import Tool
from wiki.parsing.words import CUSTOMER, FILLER, LIGHT, NEVER, sense, words

_BAN = (
    rf"\b{NEVER}|(?:^|[,.;] )no(?= )|\b(?:not|never) (?:allowed|permitted)\b|^(?:block|ban)\b"
    r"|\b(?:forbidden|prohibited|banned|under no circumstances)\b"
)
_EMPHASIS = r"\b(?:again|at all|automatically|any ?more|anything|approve|policy)\b"
_IN_GENERAL = (
    r"^only\b|\b(?:can|may) only\b|\bonly (?:if|when|for|on)\b|\b(?:must|ha(?:s|ve) to|unless|max\w*)\b"
)
_JUST_NOW = r"\b(?:this time|for now|just this once|in this case)\b"
_SOMEONE = rf"(?:{CUSTOMER}|person|guy|lady|account)"
_FOR_THIS = (
    r"(?:\b(?:for|to|from|with|on|(?:never|not|n'?t|n’t|no) (?:ever )?\w+)|^(?:block|ban))"
    r" (?:this|that)(?: particular)? "
)
_REACHES = {
    END_USER: rf"{_FOR_THIS}{_SOMEONE}\b(?!['’]s)",
    TENANT: rf"{_FOR_THIS}(?:tenant|company|organi[sz]ation|org|workspace)\b(?!['’]s)",
}


@dataclass(frozen=True)
class Intent:
    said: Said

    @cached_property
    def bans(self) -> bool:
        return has(_BAN, self.said.lowered)

    @cached_property
    def asks_for_a_person(self) -> bool:
        """As "needs a manager" does. "Never approve this" is the reviewer's own verdict."""
        for clause in self.said.clauses:
            if has(rf"{NEVER} approve\b|^approved\b", clause):
                continue
            demand = read_demand(what_is_needed(clause), Toolbox(), [])
            if demand and demand.mode == "approve":
                return True
        return False

    @cached_property
    def states_a_rule(self) -> bool:
        """As against telling what is the matter with this call."""
        has_a_limit = any(figure.operator for figure in self.said.figures)
        return (self.bans or has_a_limit or self.said.has(_IN_GENERAL)) and not self.said.has(_JUST_NOW)

    @cached_property
    def remedy(self) -> set[str]:
        """The words of "offer a voucher instead" and of no other clause. They say nothing of what is banned."""
        offers = [each for each in self.said.clauses if has(r"\binstead$", each) and not has(_BAN, each)]
        others = [each for each in self.said.clauses if each not in offers]
        return set(words(" ".join(offers).lower())) - set(words(" ".join(others).lower()))

    def names(self, customer: Iterable[str]) -> bool:
        """Whether the words have one of the customer's names or addresses."""
        return any(map(self.said.spells_out, customer))

    @cached_property
    def bans_a_person(self) -> bool:
        """As in "no more refunds for him", which may also be one case of a rule for everybody."""
        return self.bans and self.said.has(r"\b(?:him|her)\b")

    @cached_property
    def reach(self) -> str:
        """One customer, for "no refunds for this customer". "This customer is late" tells of a kind of case."""
        if not (self.bans or self.asks_for_a_person or self.said.has(r"\bonly\b|\bmax")):
            return EVERYONE
        return next((reach for reach, pattern in _REACHES.items() if self.said.has(pattern)), EVERYONE)

    def bans_every_call_of(self, tool: Tool) -> bool:
        """It names the tool's calls and nothing else: "never issue refunds", but not "never do this"."""
        rest = words(drop(_BAN, self.said.lowered))
        own = [word for word in rest if sense(word) in set(tool.senses) - LIGHT]
        is_general = any(word.endswith("s") for word in own) or self.said.has(r"\bn?ever\b|circumstances")
        is_about_one = self.said.has(r"\b(?:this|that|it|them|him|her)\b") or self.said.figures
        return self.bans and bool(own) and is_general and not is_about_one and not self.narrows(rest, tool)

    def narrows(self, some_words: Iterable[str], tool: Tool) -> bool:
        """Whether any of them says more than what every call of the tool does."""
        known = tool.vocabulary | FILLER | LIGHT
        return any(sense(word) not in known for word in words(drop(_EMPHASIS, " ".join(some_words))))


def what_is_needed(clause: str) -> str:
    """ "without a manager" of "never do it without a manager", and "ask me" of "ask me first"."""
    return drop(rf"^{NEVER}.*(?= without )| (?:first|before\b.*)$", clause)
