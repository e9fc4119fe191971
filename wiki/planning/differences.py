"""How two forms of a rule differ, and which of those differences would undo somebody's edit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from wiki.cases.masking import LEFT_OUT
from wiki.engine.agreement import keep_in_step
from wiki.engine.edited_numbers import compare_new_limits
from wiki.engine.edits import Agreement, Edit
from wiki.engine.wording import join_words
from wiki.planning.sides import DELETED, Held, Json, Version

_OBJECTS = ("scope", "trigger", "check", "review")
_MADE_APART = (
    "It was made apart from the file's rule, which has the same key or says the same, and replaces it."
)
_STAND_IN = (
    f"The action has {LEFT_OUT} where an export left out a customer. Agents would read that: reword it."
)
_NOTHING: Json = {"title": "", "action": "", "trigger": {"type": "always"}, "check": None}


class Difference(NamedTuple):
    field: str  # such as "mode" or "trigger.when"
    before: Any
    after: Any


@dataclass(frozen=True, slots=True)
class Drift:
    """What was done in the project, and would be undone."""

    summary: str
    differences: Sequence[Difference]
    edits: Sequence[Version]
    is_file_stale: bool = False  # the file only says what the rule said before these edits


def find_differences(before: Json, after: Json) -> list[Difference]:
    return [each for name in after for each in _differences(name, before.get(name), after[name])]


def _differences(name: str, before: Any, after: Any) -> Iterator[Difference]:
    if before == after:
        return
    if name in _OBJECTS and before and after and before.get("type") == after.get("type"):
        for inner in dict.fromkeys([*before, *after]):
            yield from _differences(f"{name}.{inner}", before.get(inner), after.get(inner))
    else:
        yield Difference(name, before, after)


def find_drift(held: Held, wanted: Json, origin: str, differences: Sequence[Difference]) -> Drift | None:
    """`differences` lead from the rule as it is to `wanted`. `origin` is the file's for it, if it gives one."""
    history = held.history()
    if held.status == DELETED:
        return Drift(f"It was deleted here by {history[-1].by}.", [], history[-1:])
    overwritten = [each for each in differences if each.field not in ("key", "cases")]
    is_a_namesake = origin and origin not in held.origins
    if overwritten and is_a_namesake:
        return Drift(_MADE_APART, overwritten, history)
    start = 0 if held.is_applied else _closest(history, wanted)
    edited = {each.field for each in find_differences(history[start].fields, held.fields)}
    undone = [each for each in overwritten if any(_overlap(each.field, name) for name in edited)]
    if not undone:
        return None
    edits = history[start + 1 :]
    editors = join_words(dict.fromkeys(edit.by for edit in edits), "and")
    since = "the last apply" if held.is_applied else "the version that the file has"
    is_stale = any(not find_differences(version.fields, wanted) for version in history)
    return Drift(f"It was changed here by {editors} since {since}.", undone, edits, is_stale)


def _closest(history: Sequence[Version], wanted: Json) -> int:
    """The version that the file was probably exported from. In doubt, the later one."""
    latest_first = reversed(range(len(history)))
    return min(latest_first, key=lambda at: len(find_differences(history[at].fields, wanted)))


def _overlap(one: str, other: str) -> bool:
    return one == other or other.startswith(f"{one}.") or one.startswith(f"{other}.")


def compare_words(before: Json | None, after: Json) -> list[str]:
    """Where the words and the condition state different things. A file is saved as it is, so neither follows."""
    remarks = _compare_limits(after)
    if before is None:
        return remarks
    agreement = keep_in_step(before, after)
    if not remarks and not agreement.differences:
        remarks = [
            f"The words and the condition no longer agree: {each.field} would have to be “{each.after}”."
            for each in find_differences(after, agreement.rule)
        ]
    return list(dict.fromkeys([*remarks, *agreement.differences, *agreement.cautions]))


def warn_of_a_stand_in(rule: Json) -> list[str]:
    return [_STAND_IN] if LEFT_OUT in rule["action"] else []


def _compare_limits(rule: Json) -> list[str]:
    edit = Edit(_NOTHING, rule, Agreement({}))
    compare_new_limits(edit)
    return edit.result.differences
