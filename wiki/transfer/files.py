"""A file's rules, and an account of every line that is not one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from naturali.core.errors import Invalid
from naturali.core.text import tidy
from wiki.engine.spec import read_rule
from wiki.engine.strict import SpecError
from wiki.parsing.reading import Parsed
from wiki.parsing.rules import parse_rule
from wiki.parsing.tools import Tool
from wiki.transfer.entries import USED, Entry, Skip, SpaceEntry
from wiki.transfer.markdown import read_markdown
from wiki.transfer.tables import header_score, read_csv
from wiki.transfer.yaml_files import read_yaml

MAX_CHARACTERS = 2_000_000
MAX_RULES = 2000
# What an exported rule says beyond its own fields.
_NOTES = ("id", "space", "agent", "status", "source")
_EXPORT_OPENING = re.compile(r"\s*(format: *\d+\s*)?rules:\s*(\[\]|\n\s*- +\w+:)")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A valid rule that is not saved yet."""

    lines: range
    fields: dict[str, Any]
    notes: dict[str, str]
    warnings: list[str]
    suggested_mode: str | None
    entry: Entry

    def without_tools(self) -> "Candidate | Skip":
        """As it was read before the project knew any tool."""
        return _candidate(self.entry, ())


@dataclass(frozen=True, slots=True)
class SkippedLine:
    line: int
    reason: str
    text: str


@dataclass(slots=True)
class RuleFile:
    source: list[str]
    candidates: list[Candidate] = field(default_factory=list)
    spaces: list[SpaceEntry] = field(default_factory=list)
    reasons: dict[int, str] = field(default_factory=dict)

    def space_named(self, name: str) -> SpaceEntry | None:
        """Whatever kind of blank stands between its words."""
        return next((space for space in self.spaces if space.name.split() == name.split()), None)

    def skip(self, lines: range, reason: str) -> None:
        for line in lines:
            self.reasons.setdefault(line, reason)

    @property
    def skipped(self) -> list[SkippedLine]:
        """Each line that is not blank and is in no rule, whether or not a reader thought to report it."""
        used = {line for candidate in self.candidates for line in candidate.lines}
        skipped = []
        for line, text in enumerate(self.source, 1):
            unreported = USED if line in used else "Holds no rule."
            reason = self.reasons.get(line, unreported)
            if text.strip() and reason != USED:
                skipped.append(SkippedLine(line, reason, text.strip()))
        return skipped


def too_long() -> Invalid:
    return Invalid(f"The file is over {MAX_CHARACTERS:,} characters. Split it.", field="content")


def read_file(filename: str, content: str, tools: Sequence[Tool] = ()) -> RuleFile:
    """Raises `Invalid` if the file as a whole cannot be read. One bad rule only skips its own lines."""
    if len(content) > MAX_CHARACTERS:
        raise too_long()
    text = tidy(content)
    if not text.strip():
        raise Invalid("The file is empty.", field="content")
    if text.startswith("{\\rtf"):
        raise Invalid("This is rich text. Save it as a text file first.", field="content")
    read = _reader(filename, text)
    items = list(read(text))
    if sum(isinstance(item, Entry) for item in items) > MAX_RULES:
        raise Invalid(f"The file holds more than {MAX_RULES:,} rules. Split it.", field="content")
    file = RuleFile(text.split("\n"))
    for item in items:
        outcome = _candidate(item, tools) if isinstance(item, Entry) else item
        if isinstance(outcome, Skip):
            file.skip(outcome.lines, outcome.reason)
        elif isinstance(outcome, SpaceEntry):
            file.spaces.append(outcome)
        else:
            file.candidates.append(outcome)
    return file


def _reader(filename: str, text: str) -> Callable[[str], Iterable[Entry | SpaceEntry | Skip]]:
    suffix = PurePath(filename.strip()).suffix.lower()
    if suffix in (".md", ".mdc", ".markdown"):
        return read_markdown
    if suffix in (".yaml", ".yml", ".json") or _EXPORT_OPENING.match(text[:1000]):
        return read_yaml
    if suffix in (".csv", ".tsv") or any(header_score(cells) > 1 for cells in _first_rows(text)):
        return read_csv
    return read_markdown


def _first_rows(text: str) -> Iterator[list[str]]:
    return (re.split("[,;\t]", line) for line in text[:2000].split("\n")[:10])


def _candidate(entry: Entry, tools: Sequence[Tool]) -> Candidate | Skip:
    parsed = parse_rule(entry.text, tools) if entry.text else Parsed()
    fields = {**entry.defaults, **parsed.fields, **entry.fields}
    notes = {}
    for name in _NOTES:
        if value := fields.pop(name, None):
            notes[name] = str(value)
    if notes.get("status", "active") not in ("active", "inactive"):
        return Skip(entry.lines, "Only active and inactive rules can be imported.")
    try:
        rule = read_rule(fields)
    except SpecError as error:
        return Skip(entry.lines, " ".join([error.message, *parsed.warnings[-1:]]))
    valid = rule.to_json()
    if "scope" not in fields:
        del valid["scope"]  # so that it takes that of the space it goes to
    return Candidate(entry.lines, valid, notes, parsed.warnings, parsed.suggested_mode, entry)
