"""The labelled lines of the Rule template, as people type them."""

import re
from dataclasses import dataclass, field

from wiki.parsing.quoting import split

_NAMES = {
    "title": "title|name",
    "trigger": "trigger|when|if|condition",
    "examples": "examples?",
    "counter_examples": "counter[-_ ]?examples?|not for",
    "action": "action|then|do|instruction|behaviou?r",
    "check": "check",
    "mode": "mode",
    "priority": "priority",
    "kind": "kind",
    "tier": "tier",
    "status": "status",
    "scope": "scope",
}
_ANY_NAME = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _NAMES.items())
_LABEL = re.compile(
    rf"\s*(?:(?:[-*+•–>]|\d{{1,3}}[.)]|(?P<heading>#{{1,6}}))\s+)?(?P<bold>\*\*|__|\*|_)?(?:{_ANY_NAME})"
    r"(?:(?(bold)(?: ?[:：](?P=bold)|(?P=bold) ?[:：=]| ?[:：])|(?: ?[:：=]|\t))"
    r"|(?(bold)(?P=bold)) [-–—](?= )|(?(heading)\s*$|(?!)))",
    re.IGNORECASE,
)
_INLINE_LABEL = r"[ ,;|/](?=(?:\*\*)?(?:trigger|action|then|check|mode|priority)(?:\*\*)?:)"
_LISTS = ("action", "examples", "counter_examples")


@dataclass(slots=True)
class Template:
    values: dict[str, str] = field(default_factory=dict)
    loose: list[str] = field(default_factory=list)  # lines under no label
    repeated: list[str] = field(default_factory=list)  # labelled lines that came second, and were not used


def label_of(line: str) -> tuple[str, str] | None:
    """(field, rest of the line) if the line opens with a label."""
    found = _LABEL.match(line)
    if not found:
        return None
    return next(name for name in _NAMES if found[name]), line[found.end() :].lstrip()


def read_template(text: str) -> Template:
    template = Template()
    sections: dict[str, list[str]] = {}
    lines = template.loose
    for line in _lines(text):
        label = label_of(line)
        if label is None:
            lines.append(line.removeprefix("\\") if _looks_like_a_label(line) else line)
            continue
        name, rest = label
        if name in sections and name not in _LISTS:
            lines = template.repeated
            lines.append(line.strip())
        else:
            lines = sections.setdefault(name, [])
            lines.append(rest)
            if rest and name not in (*_LISTS, "trigger", "check"):
                lines = template.loose  # a one-word value does not run on
    trigger = sections.get("trigger", [""])
    if trigger[0] and "action" not in sections:
        template.loose += trigger[1:]  # with no Action line, what follows the trigger is the action
        del trigger[1:]
    template.values = {name: "\n".join(lines).strip() for name, lines in sections.items()}
    return template


def _lines(text: str) -> list[str]:
    if "\n" not in text and label_of(text):  # the whole template on one line
        return [part.rstrip(" ,;|/") for part in split(_INLINE_LABEL, text)]
    return text.split("\n")


def _looks_like_a_label(line: str) -> bool:
    """Also behind backslashes, so that a line which opens with one of its own is written with two."""
    return label_of(line.lstrip("\\")) is not None


def write_value(text: str) -> str:
    """Text for after a label, with a backslash before any later line that would read as a label itself."""
    first, *others = text.split("\n")
    escaped = ["\\" + line if _looks_like_a_label(line) else line for line in others]
    return "\n".join([first, *escaped])
