"""What an edit did to the tools, phrases and values that a rule's words and its condition share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from naturali.core.diffs import BoundedMatcher
from wiki.engine.conditions import STRING
from wiki.engine.edits import WITH_NAMES, WORDS, Edit, mark_at, places_by_mark, text_at
from wiki.engine.periods import describe_period, length_of
from wiki.engine.spec import Fields, places_holding, value_at
from wiki.engine.wording import describe_tools
from wiki.kinds.fields import Holds
from wiki.parsing.rules import parse_rule
from wiki.parsing.tools import Tool

_MAX_WORDS = 400  # of a text that is compared word by word
# As in `filled(args, "reason")`: it names a field, and is no value that the words might state.
_FIELD_IN_QUOTES = re.compile(rf"(?P<value>{STRING})|\b(?:each|filled)\([\w.]+, {STRING}\)|\w\[{STRING}\]")


class _Change(NamedTuple):
    """An opcode of `SequenceMatcher`."""

    tag: str
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def _names(rule: Fields, place: str) -> list[str]:
    mark = mark_at(rule, place)
    if mark is Holds.CONDITION:
        values = _FIELD_IN_QUOTES.sub(lambda found: found["value"] or "", text_at(rule, place))
        return [literal[1:-1] for literal in re.findall(STRING, values)]
    return list(value_at(rule, place) or []) if mark in WITH_NAMES else []


def _pattern(name: str) -> re.Pattern[str]:
    """The name as whole words, with a space, `_` or `-` between them."""
    words = "[ _-]".join(map(re.escape, re.split("[ _-]", name)))
    return re.compile(rf"(?<!\w){words}(?!\w)", re.IGNORECASE)


def compare_names(edit: Edit) -> None:
    for place in places_by_mark(edit.before, WITH_NAMES):
        olds, news = _names(edit.before, place), _names(edit.after, place)
        added = [name for name in news if name not in olds]
        for name in olds:
            stating = [words for words in WORDS if _pattern(name).search(text_at(edit.before, words))]
            if len(name) < 2 or not stating:
                continue
            if name in news:
                _follow_words(edit, place, name, stating[0])
            elif added:
                is_one_swap = len(added) == 1 and len(set(olds) - set(news)) == 1
                _follow_condition(edit, name, added, stating, is_one_swap)


def _follow_condition(edit: Edit, old: str, added: list[str], stating: list[str], is_one_swap: bool) -> None:
    for place in stating:
        text = text_at(edit.result.rule, place)
        if any(_pattern(name).search(text) for name in added):
            continue
        found = _pattern(old).findall(text)
        is_named_once = len(found) == 1 and (found[0] == old or " " not in found[0])
        if is_one_swap and is_named_once:
            edit.follow(place, _replace(text, old, added[0]), f"“{old}”", f"“{added[0]}”")
            continue
        said = found[0] if found else _successor(edit, place, old)
        if said:
            edit.differ(f"“{said}”", f"“{added[0]}”")


def _follow_words(edit: Edit, place: str, old: str, words: str) -> None:
    new = _successor(edit, words, old)
    if not new or any(_pattern(name).search(new) for name in _names(edit.after, place)):
        return
    text = text_at(edit.after, words)
    is_quoted = re.search(rf"[\"“'‘`]{re.escape(new)}[.!]?[\"”'’`]", text)
    mark = mark_at(edit.after, place)
    holds_tools = mark in (Holds.TOOLS, Holds.SPARED_TOOLS)
    is_tool_name = holds_tools and re.fullmatch(r"\w+[_.][\w.]+", new)
    if mark is not Holds.CONDITION and (is_quoted or is_tool_name):
        names = [new if name == old else name for name in _names(edit.result.rule, place)]
        edit.follow(place, names, f"“{old}”", f"“{new}”")
        if words == "action" and _pattern(old).search(title := text_at(edit.result.rule, "title")):
            edit.follow("title", _replace(title, old, new), f"“{old}”", f"“{new}”")
    elif not holds_tools:  # a tool in other words is judged by what those mean
        edit.differ(f"“{new}”", f"“{old}”")


def _replace(text: str, old: str, new: str) -> str:
    return _pattern(old).sub(lambda _: new, text)


def _successor(edit: Edit, place: str, name: str) -> str:
    """The few words that took the name's place in a text which otherwise reads much as it did."""
    before, after = text_at(edit.before, place), text_at(edit.after, place)
    found = _pattern(name).search(before)
    if not found or _pattern(name).search(after):
        return ""
    olds, news = _tokens(before), _tokens(after)
    old_words, new_words = ([token[0].lower() for token in tokens] for tokens in (olds, news))
    matcher = BoundedMatcher(old_words, new_words)
    inside = [at for at, token in enumerate(olds) if found.start() <= token.start() < found.end()]
    if not inside:
        return ""
    first, last = inside[0], inside[-1]
    changes = (_Change(*opcode) for opcode in matcher.get_opcodes())
    touching = [
        each for each in changes if each.tag != "equal" and each.old_start <= last and each.old_end > first
    ]
    if not touching:
        return ""
    old_start, old_end = touching[0].old_start, touching[-1].old_end
    # Words of the name that stayed are part of its successor: "before tax" to "after tax".
    new_start = touching[0].new_start - max(old_start - first, 0)
    new_end = touching[-1].new_end + max(last + 1 - old_end, 0)
    removed, added = old_end - old_start, new_end - new_start
    is_local = max(removed, added) <= len(inside) + 2 and removed < len(olds)
    if not is_local or added <= 0:
        return ""
    return after[news[new_start].start() : news[new_end - 1].end()]


def _tokens(text: str) -> list[re.Match[str]]:
    return list(re.finditer(r"\w+(?:\.\w+)*", text))[:_MAX_WORDS]


def compare_meanings(edit: Edit, tools: Sequence[Tool]) -> None:
    """What the words say without naming it: "a refund" for issue_refund, "a day" for a period."""
    tool_lists = places_holding(edit.before, Holds.TOOLS)
    if not any(_names(edit.before, place) for place in tool_lists):
        return
    read_before = parse_rule(text_at(edit.before, "action"), tools).fields
    read_after = parse_rule(text_at(edit.after, "action"), tools).fields
    known = {tool.name for tool in tools}
    for place in tool_lists:
        agreed_before = _tools_at(read_before, place) & _tools_at(edit.before, place)
        meant, watched = _tools_at(read_after, place), _tools_at(edit.after, place)
        # The words may well mean a pattern, or a tool that the project has not seen yet.
        is_covered = meant & watched or watched - known
        if agreed_before and meant and watched and not is_covered:
            edit.differ(describe_tools(sorted(meant)), describe_tools(sorted(watched)))
    for place in places_holding(edit.after, Holds.PERIOD):
        was_the_same = text_at(read_before, place) == text_at(edit.before, place)
        said = text_at(read_after, place) if mark_at(read_after, place) is Holds.PERIOD else ""
        counted = text_at(edit.after, place)
        if was_the_same and said and counted and length_of(said) != length_of(counted):
            edit.differ(describe_period(said), describe_period(counted))


def _tools_at(rule: Fields, place: str) -> set[str]:
    return set(_names(rule, place)) - {"*"}
