"""From words to a project's tools and their arguments: "issuing a refund" is `issue_refund`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from wiki.parsing.amounts import Limit, write_number
from wiki.parsing.conditions import field_path
from wiki.parsing.quoting import QUOTE, before, drop, has, quote, quoted, split
from wiki.parsing.words import ADDING, DEEDS, FILLER, HARMLESS, LIGHT, READ, sense, senses, words

_NAME = re.compile(r"[\w*]+(?:[.-][\w*]+)*")
_CODE_NAME = re.compile(r"[^\W_]_[\w*]|\*_|[a-z][A-Z]")
_CALLING = r"\b(?:call(?:s|ed|ing)?|invok(?:es?|ed|ing)|tools?)\b"
_ID = re.compile(r"(?:^|_)(?:id|number|no|ref|reference)$|[a-z](?:Id|ID|Number)$")
_MONEY = frozenset(senses("amount total price value sum cost cents"))
_COUNTS = frozenset(senses("quantity qty count"))
_LONGEST_ACT = 12  # words that carry meaning; more is a description, in which any verb may occur
_USER = sense("user")
_FUNDS = _MONEY | frozenset(senses("money funds"))
_FACTS = frozenset(senses("status policy rate history estimate quote options"))


@dataclass(frozen=True)
class Tool:
    """What the parser needs to know of a tool."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] | None = field(default=None, hash=False)  # JSON Schema

    @cached_property
    def arguments(self) -> dict[str, Mapping[str, Any]]:
        properties = (self.parameters or {}).get("properties")
        if not isinstance(properties, Mapping):
            return {}
        return {name: schema if isinstance(schema, Mapping) else {} for name, schema in properties.items()}

    @cached_property
    def senses(self) -> list[str]:
        return [word for word in senses(self.name) if word not in FILLER]

    @cached_property
    def deed(self) -> str:
        """The one word that says what the tool does."""
        verbs = [word for word in self.senses if word in DEEDS or word in HARMLESS]
        return next(iter(verbs + [word for word in self.senses if word not in LIGHT]), "")

    @property
    def reads(self) -> bool:
        return self.deed in HARMLESS

    @property
    def writes(self) -> bool | None:
        """Whether it changes stored data. None if its name does not say, as with `refund_policy`."""
        if self.deed == sense("transfer"):  # of money, or only of the conversation
            return not _FUNDS.isdisjoint(senses(" ".join([self.name, *self.arguments])))
        if self.reads or self.deed == sense("change"):
            return not self.reads
        changes = self.deed in DEEDS or not ADDING.isdisjoint(self.senses[:1])
        return True if changes and self.senses[-1] not in _FACTS else None

    @cached_property
    def vocabulary(self) -> set[str]:
        """Words that describe any call of this tool, and so single out none."""
        ids = " ".join(name for name in self.arguments if _ID.search(name))
        return {*self.senses, *senses(ids), _USER, sense("order"), sense("money")}


class Toolbox:
    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self.tools = {tool.name: tool for tool in tools}

    def get(self, name: str) -> Tool:
        return self.tools.get(name) or Tool(name)

    def arguments(self, names: Sequence[str]) -> dict[str, Mapping[str, Any]]:
        """The arguments that all these tools take."""
        tools = [self.get(name) for name in names]
        shared = tools[0].arguments.items() if tools else ()
        return {name: schema for name, schema in shared if all(name in tool.arguments for tool in tools)}

    def named(self, phrase: str) -> list[str]:
        """Tools that the phrase spells out. An unknown name counts only where it is plainly a tool's."""
        phrase = before(r" instead of | rather than |, not ", phrase)
        calling = has(_CALLING, phrase)
        if calling and not _content(drop(QUOTE, phrase)) and quoted(phrase):
            return quoted(phrase)
        known = {name.lower(): name for name in self.tools}
        tokens = _NAME.findall(phrase)
        only_names = not _content(" ".join(token for token in tokens if not _CODE_NAME.search(token)))
        trusted = calling or (only_names and not has(r"^us(?:e|ing)\b", phrase))
        names = []
        for token in tokens:
            if token.lower() in known and (_CODE_NAME.search(token) or calling or token in quoted(phrase)):
                names.append(known[token.lower()])
            elif trusted and _CODE_NAME.search(token) and not self._is_argument(token):
                names.append(token)
        return list(dict.fromkeys(names))

    def _is_argument(self, name: str) -> bool:
        looks_like_an_id = _ID.search(name) and len(words(name)) <= 2
        return bool(looks_like_an_id) or any(name in tool.arguments for tool in self.tools.values())

    def doing(self, phrase: str, *, noun: bool = False) -> list[str]:
        """Tools that do what the phrase says. A noun phrase may open with any word: "cash refunds"."""
        if len(_content(phrase)) > _LONGEST_ACT:
            return []
        names: list[str] = []
        for index, part in enumerate(split(r",| or | and ", phrase)):
            found = self._best_doers(_content(part), noun)
            if not found and index == 0:
                return []  # "discuss refunds or cancellations" does neither
            names += found
        return list(dict.fromkeys(names))

    def _best_doers(self, said: list[str], noun: bool) -> list[str]:
        scores = {}
        for tool in self.tools.values():
            if tool.deed not in said or not (noun or set(said[: said.index(tool.deed)]) <= tool.vocabulary):
                continue
            objects = set(tool.senses) - LIGHT - {tool.deed}
            others = set(said) - {tool.deed}
            # "Cancel a subscription" is not `cancel_order`.
            if not objects or not others or others & tool.vocabulary - {_USER} or others & objects:
                scores[tool.name] = len(others & objects)
        return _best(scores)

    def preparing(self, phrase: str, later: Sequence[str] = ()) -> list[str]:
        """Tools that carry out a step such as "verify the order status", ahead of the tools `later`."""
        said = _content(phrase)
        names = self.named(phrase) or (self._best_readers(said, later) if READ in said[:3] else [])
        if not names and said[:1] != [READ]:
            names = self.doing(phrase)
        return [name for name in names if name not in later]

    def _best_readers(self, said: list[str], later: Sequence[str]) -> list[str]:
        sought = set(said) - {READ}
        scores = {}
        for tool in self.tools.values():
            in_name = sought & set(tool.senses)
            described = sought & set(senses(tool.description[:500]))
            related = bool(self.shared_ids(later, [tool.name]))
            # "The customer's order" is an order, so the customer alone counts for little.
            weight = sum(1 if word == _USER else 4 for word in in_name)
            unexplained = in_name == {_USER} and len(sought - described - in_name) > 1
            if tool.reads and not unexplained and (in_name or (described == sought and (sought or related))):
                scores[tool.name] = weight + len(described - in_name) + related
        return _best(scores)

    def is_subject_of(self, phrase: str, names: Sequence[str]) -> bool:
        """Whether the phrase ends on what these tools look up: "its status", or "the order" for `get_order`."""
        things = [word for word in _content(phrase) if word not in senses("read status state still already")]
        return not things or any(things[-1] in self.get(name).senses for name in names)

    def shared_ids(self, later: Sequence[str], earlier: Sequence[str]) -> list[str] | dict[str, str]:
        """`same_args` for two sets of tools: the ids that both take."""
        ours = [name for name in self.arguments(later) if _ID.search(name)]
        theirs = self.arguments(earlier)
        if shared := [name for name in ours if name in theirs]:
            return shared
        subject = {word for name in earlier for word in self.get(name).senses}
        return {name: "id" for name in ours if "id" in theirs and senses(name)[0] in subject}

    def argument_for(self, phrase: str, names: Sequence[str]) -> str | None:
        """The argument meant by "order" in "once per order"."""
        said = set(_content(phrase))
        arguments = self.arguments(names)
        for name in sorted(arguments, key=lambda name: not _ID.search(name)):
            if said and said == set(_content(_ID.sub("", name) if "_" in name else name)):
                return name
        token = phrase.strip("`\"' ")
        if _NAME.fullmatch(token) and (token in arguments or "_" in token):
            return token
        return f"{token.lower()}_id" if token.isalpha() and not arguments else None

    def limit_condition(self, limit: Limit, phrase: str, names: Sequence[str]) -> str | None:
        """CEL for a limit, on the argument that it must be about."""
        name = self.limited_argument(limit.unit, phrase, names)
        if name is None:
            return None
        about = f"{name} {self.arguments(names).get(name, {}).get('description', '')}"
        in_cents = limit.unit in ("money", "") and re.search(r"(?:in |_)cents\b|Cents\b", about)
        value = limit.value * 100 if in_cents else limit.value
        return f"{field_path('args', name)} {limit.operator} {write_number(value)}"

    def limited_argument(self, unit: str, phrase: str, names: Sequence[str]) -> str | None:
        arguments = self.arguments(names)
        if not any(self.get(name).arguments for name in names):
            return "amount" if unit in ("money", "") else None
        numeric = {
            name: set(senses(name))
            for name, schema in arguments.items()
            if not _ID.search(name)
            and (re.search("number|integer", str(schema.get("type") or schema)) or _MONEY & set(senses(name)))
        }
        said = set(senses(phrase))
        if unit in ("money", ""):
            mentioned = [name for name in numeric if numeric[name] <= said]
            priced = [name for name in numeric if numeric[name] & _MONEY]
            lone = [name for name in numeric if len(numeric) == 1 and not (unit and numeric[name] & _COUNTS)]
            return next(iter(mentioned + priced + lone), None)
        measure = set(senses(unit)) | (_COUNTS if re.match("item|unit", unit) else set())
        measure |= set(senses("percentage pct")) if unit == "percent" else set()
        return next((name for name in numeric if numeric[name] & measure), None)

    def choice_condition(self, phrase: str, names: Sequence[str]) -> tuple[str, set[str]] | None:
        """CEL for a listed value of an argument that the phrase mentions, with the words that it explains."""
        said = set(senses(phrase))
        for name, schema in self.arguments(names).items():
            choices = schema.get("enum")
            for choice in choices if isinstance(choices, list) else ():
                meaning = set(senses(choice)) if isinstance(choice, str) else set()
                if meaning - self.get(names[0]).vocabulary - FILLER and meaning <= said:
                    return f"{field_path('args', name)} == {quote(choice)}", meaning | set(senses(name))
        return None

    def unexplained(self, phrase: str, names: Sequence[str], explained: Iterable[str] = ()) -> list[str]:
        """Words that narrow the phrase to some calls of these tools: "gift card" in "refund a gift card"."""
        known = {*FILLER, *LIGHT, *explained, *senses("anything change")}
        known = known.union(*(self.get(name).vocabulary for name in names))
        return [word for word in words(phrase) if sense(word) not in known]


def _content(phrase: str) -> list[str]:
    return [word for word in senses(phrase) if word not in FILLER and word not in LIGHT]


def _best(scores: Mapping[str, int]) -> list[str]:
    top = max(scores.values(), default=0)
    return [name for name, score in scores.items() if score == top]
