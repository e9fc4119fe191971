"""`inList(args.region, "Regions")`: whether a named list holds a value."""

from collections.abc import Mapping, Sequence
from typing import Any

import cel

from naturali.core.text import canonical_json
from wiki.engine.conditions.syntax import BadCondition, is_string
from wiki.engine.conditions.terms import IN_LIST
from wiki.engine.name_lists import NameList, pick_lists
from wiki.engine.wording import quote

_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_USAGE = f'{IN_LIST}() takes a value and a list\'s title in quotes, as in {IN_LIST}(args.region, "Regions").'


class ListTest:
    """The function, for one run of a condition. It keeps its `doubt`, which explains a failure best."""

    def __init__(self, lists: Sequence[NameList]) -> None:
        self._lists = lists
        self.doubt = ""

    def __call__(self, value: Any, title: str) -> bool:
        """Several values have an answer only if they agree: the rule may mean "all" or "any"."""
        (named,) = pick_lists([title], self._lists)
        values = value if isinstance(value, list) else [value]
        answers = {each is not None and named.holds(_as_name(each)) for each in values}
        if named.lack or len(answers) > 1:
            self.doubt = named.lack or f"only some of the values are in the list {quote(named.title)}"
            raise ValueError(self.doubt)
        return True in answers


def titles_in(tokens: Sequence[str]) -> tuple[str, ...]:
    """The lists that a compiled condition reads. They are loaded before it runs, so each must be spelt out."""
    calls = (at for at in range(len(tokens)) if list(tokens[at : at + 2]) == [IN_LIST, "("])
    return tuple(dict.fromkeys(_title_of_call(tokens, at) for at in calls))


def _title_of_call(tokens: Sequence[str], start: int) -> str:
    depth, commas = 0, []
    for end in range(start + 1, len(tokens)):
        depth += _DEPTHS.get(tokens[end], 0)
        if depth == 0:
            break
        if depth == 1 and tokens[end] == ",":
            commas.append(end)
    is_a_method = start > 0 and tokens[start - 1] == "."
    if is_a_method or commas != [end - 2] or not is_string(tokens[end - 1]):
        raise BadCondition(_USAGE)
    title = cel.evaluate(tokens[end - 1])
    if not isinstance(title, str) or not title.strip():
        raise BadCondition(_USAGE)
    return title


def _as_name(value: Any) -> str:
    if isinstance(value, Mapping | list):
        raise TypeError(f"{IN_LIST} needs a text or a number")
    return value if isinstance(value, str) else canonical_json(value)
