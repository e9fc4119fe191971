"""The Check line of the template. Each kind reads and writes its own, and other words are read as prose."""

from collections.abc import Sequence

from wiki.checks import CHECKS
from wiki.kinds.check import Check
from wiki.kinds.kind import Json
from wiki.kinds.unreadable import UnreadableCheck
from wiki.parsing.conditions import without_only_if
from wiki.parsing.demands import read_demand, read_reply_check
from wiki.parsing.quoting import cuts, drop, has
from wiki.parsing.toolbox import Toolbox

NO_CHECK = r"^(?:none|no|no check|nothing|n/a|-|)$"
_KINDS: list[type[Check]] = [UnreadableCheck, *CHECKS.in_reading_order]
_REPLY = r"^(?:the )?(?:reply|agent) "


def write_check(check: Check | None) -> str:
    return check.write_line() if check else "none"


def read_check(line: str, toolbox: Toolbox, tools: Sequence[str]) -> Json | None:
    """The check that the line describes for a rule on `tools`, or None if it is not understood."""
    for kind in _KINDS:
        if draft := kind.read_line(line, toolbox, tools):
            return draft
    if has(_REPLY, line) or not tools:
        return read_reply_check(drop(_REPLY, line), toolbox)
    demand = read_demand(without_only_if(line), toolbox, tools)
    return demand.check if demand else None


def unchecked_half(line: str, check: Json, toolbox: Toolbox, tools: Sequence[str]) -> str:
    """Of a line that asks for this and that, the part without which it gives the same check."""
    for first, second in cuts(" and ", line):
        if read_check(first, toolbox, tools) == check:
            return second
        if read_check(second, toolbox, tools) == check:
            return first
    return ""
