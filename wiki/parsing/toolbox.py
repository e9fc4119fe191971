"""From words to a project's tools and their arguments: "issuing a refund" is `issue_refund`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from naturali.core.tool_names import name_for_models
from wiki.parsing.amounts import Limit, write_number
from wiki.parsing.conditions import compare_text, field_path
from wiki.parsing.lookups import choose_lookups
from wiki.parsing.quoting import QUOTE, before, drop, has, quoted, split
from wiki.parsing.tools import FACTS, ID, MONEY, USER, Tool
from wiki.parsing.words import FILLER, LIGHT, READ, sense, senses, words

_NAME = re.compile(r"[\w*]+(?:[.-][\w*]+)*")
_CODE_NAME = re.compile(r"[^\W_]_[\w*]|\*_|[a-z][A-Z]")
_CALLING = r"\b(?:call(?:s|ed|ing)?|invok(?:es?|ed|ing)|tools?)\b"
_COUNTS = frozenset(senses("quantity qty count"))
_LONGEST_ACT = 12  # words that carry meaning; more is a description, in which any verb may occur


class Toolbox:
    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.doubts: dict[str, list[str]] = {}  # steps that no tool surely takes, and the tools that might

    def get(self, name: str) -> Tool:
        return self.tools.get(name) or self.tools.get(name_for_models(name)) or Tool(name)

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
            elif self._is_other_name(token) or (trusted and self._may_be_a_tool(token)):
                names.append(token)
        return list(dict.fromkeys(names))

    def _is_other_name(self, token: str) -> bool:
        """As `shop_orders.refund` is, of the tool that models see as `shop_orders_refund_3b38c7`."""
        return token not in self.tools and name_for_models(token) in self.tools

    def _may_be_a_tool(self, token: str) -> bool:
        return bool(_CODE_NAME.search(token)) and not self._is_argument(token)

    def _is_argument(self, name: str) -> bool:
        looks_like_an_id = ID.search(name) and len(words(name)) <= 2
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
            if (
                tool.senses[-1] in FACTS
                and tool.senses[-1] not in said
                and not tool.writes
                and not tool.reads
            ):
                continue  # `refund_policy` refunds nothing
            # "Cancel a subscription" is not `cancel_order`.
            if not objects or not others or others & tool.vocabulary - {USER} or others & objects:
                scores[tool.name] = sum(1 if word == USER else 4 for word in others & objects)
        return _best(scores)

    def preparing(self, phrase: str, later: Sequence[str] = ()) -> list[str]:
        """Tools that carry out a step such as "verify the order status", ahead of the tools `later`."""
        said = _content(phrase)
        names = self.named(phrase) or (self._lookups(phrase, later) if READ in said[:3] else [])
        if not names and said[:1] != [READ]:
            names = self.doing(phrase)
        return [name for name in names if name not in later]

    def _lookups(self, phrase: str, later: Sequence[str]) -> list[str]:
        others = [tool for tool in self.tools.values() if tool.name not in later]
        related = {tool.name for tool in others if self.shared_ids(later, [tool.name])}
        meant, doubtful = choose_lookups(phrase, others, related)
        if doubtful:
            self.doubts[phrase] = doubtful
        return meant

    def is_subject_of(self, phrase: str, names: Sequence[str]) -> bool:
        """Whether the phrase ends on what these tools look up: "its status", or "the order" for `get_order`."""
        things = [word for word in _content(phrase) if word not in senses("read status state still already")]
        return not things or any(things[-1] in self.get(name).senses for name in names)

    def shared_ids(self, later: Sequence[str], earlier: Sequence[str]) -> list[str] | dict[str, str]:
        """`same_args` for two sets of tools: the ids that both take."""
        ours = [name for name in self.arguments(later) if ID.search(name)]
        theirs = self.arguments(earlier)
        if shared := [name for name in ours if name in theirs]:
            return shared
        subject = {word for name in earlier for word in self.get(name).senses}
        return {name: "id" for name in ours if "id" in theirs and senses(name)[0] in subject}

    def argument_for(self, phrase: str, names: Sequence[str]) -> str | None:
        """The argument meant by "order" in "once per order"."""
        said = set(_content(phrase))
        arguments = self.arguments(names)
        for name in sorted(arguments, key=lambda name: not ID.search(name)):
            if said and said == set(_content(ID.sub("", name) if "_" in name else name)):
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
            if not ID.search(name)
            and (re.search("number|integer", str(schema.get("type") or schema)) or MONEY & set(senses(name)))
        }
        said = set(senses(phrase))
        if unit in ("money", ""):
            mentioned = [name for name in numeric if numeric[name] <= said]
            priced = [name for name in numeric if numeric[name] & MONEY]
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
                    return compare_text(field_path("args", name), "==", choice), meaning | set(senses(name))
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
