"""What changed between two texts."""

from difflib import SequenceMatcher
from typing import NamedTuple

CONTEXT_LINES = 3


class Line(NamedTuple):
    change: str  # "added", "removed" or "" for context
    text: str


def diff_text(old: str, new: str) -> list[Line]:
    before, after = old.splitlines(), new.splitlines()
    lines: list[Line] = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        if lines:
            lines.append(Line("", "⋯"))
        for tag, old_start, old_end, new_start, new_end in group:
            if tag == "equal":
                lines += [Line("", text) for text in before[old_start:old_end]]
            else:
                lines += [Line("removed", text) for text in before[old_start:old_end]]
                lines += [Line("added", text) for text in after[new_start:new_end]]
    return lines
