"""A trigger in words. Each kind reads and writes its own."""

from wiki.kinds.kind import Json
from wiki.kinds.trigger import Trigger
from wiki.kinds.unreadable import UnreadableTrigger
from wiki.parsing.acts import Act
from wiki.parsing.quoting import squeeze
from wiki.parsing.toolbox import Toolbox
from wiki.triggers import TRIGGERS

_KINDS: list[type[Trigger]] = [UnreadableTrigger, *TRIGGERS.in_reading_order]


def read_trigger(text: str, toolbox: Toolbox) -> Json | Act:
    """A tool trigger comes back as its Act, since checks depend on how much of it was understood."""
    line = squeeze(text).rstrip(" .,")
    readings = (kind.read_line(line, toolbox) for kind in _KINDS)
    return next(filter(None, readings))  # the last kind takes any line


def write_trigger(trigger: Trigger) -> str:
    line, short = trigger.write_line(), trigger.short_line()
    if short and read_trigger(short, Toolbox()) == trigger.read_line(line, Toolbox()):
        return short
    return line
