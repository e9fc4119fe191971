"""What changed between two versions of a page."""

from difflib import SequenceMatcher
from typing import NamedTuple

from wiki.engine.spec import read_scope
from wiki.engine.wording import describe_scope
from wiki.models import Revision

CONTEXT_LINES = 3


class Line(NamedTuple):
    change: str  # "added", "removed" or "" for context
    text: str


def diff_text(old: str, new: str) -> list[Line]:
    before, after = old.splitlines(), new.splitlines()
    lines: list[Line] = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        lines += [Line("", "⋯")] if lines else []
        for tag, old_start, old_end, new_start, new_end in group:
            lines += [Line("" if tag == "equal" else "removed", text) for text in before[old_start:old_end]]
            lines += [Line("added", text) for text in after[new_start:new_end] if tag != "equal"]
    return lines


def revision_text(revision: Revision, names: dict[str, str]) -> str:
    """The body, with what it does not show. `names` has those of agents and linked rules, by id."""
    lines = [f"Title: {revision.title}", revision.body]
    if rule := revision.rule:
        scope = read_scope(rule["scope"])
        lines += [
            f"Applies to: {describe_scope(scope, names.get(scope.agent_id, '(deleted)'))}",
            f"Kind: {rule['kind']}",
            f"Tier: {rule['tier']}",
            *(f"Conflicts with: {names.get(id, '(deleted)')}" for id in rule["conflicts_with"]),
            *(f"Compatible with: {names.get(id, '(deleted)')}" for id in rule["compatible_with"]),
        ]
    return "\n".join(lines)
