"""A file's rules, and an account of every line that is not one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from naturali.core.errors import Invalid
from naturali.core.text import tidy
from wiki.cases.shape import Case, read_cases
from wiki.engine.spec import read_rule
from wiki.engine.strict import SpecError
from wiki.keys import ORIGIN_LENGTH, read_key
from wiki.parsing.headings import find_topic
from wiki.parsing.reading import Parsed
from wiki.parsing.rules import parse_rule
from wiki.parsing.searching import Finder
from wiki.parsing.toolbox import Toolbox
from wiki.parsing.tools import Tool
from wiki.transfer.entries import USED, Entry, ListEntry, Reference, Skip, SpaceEntry
from wiki.transfer.markdown import read_markdown
from wiki.transfer.paragraphs import separate_rules
from wiki.transfer.tables import header_score, read_csv
from wiki.transfer.yaml_files import Item, read_yaml

MAX_CHARACTERS = 2_000_000
MAX_RULES = 2000
# What an exported rule says beyond its own fields.
_NOTES = ("key", "origin", "id", "space", "agent", "status", "source")
# Agents are shown such a rule as a quotation. An import would make it the team's own policy.
NO_PREFERENCES = "A customer's own preference, noted by an agent, is not imported as a rule."
_BACKGROUND = "Reads as background. To import it, make it a list item."
_EXPORT_OPENING = re.compile(
    r"\s*(format: *\d+\s*\n(#|spaces:|lists:|rules:)"
    r'|rules:\s*(\[\]|\n\s*- +\w+:)|\[?\s*\{\s*"\w+"\s*:)'
)


@dataclass(frozen=True, slots=True)
class Candidate:
    """A valid rule that is not saved yet."""

    position: int  # among the file's entries, valid or not
    entry: Entry
    reading: Parsed
    fields: dict[str, Any]
    notes: dict[str, str]
    cases: list[Case] | None = None  # None if it has no such field
    alternatives: list["Candidate"] = field(default_factory=list)

    @property
    def is_active(self) -> bool:
        return self.notes.get("status", "active") == "active"

    @property
    def names_its_rule(self) -> bool:
        """By a key, an id, or a title beside its fields. Any other line is known only by what it says."""
        return bool(
            self.notes.keys() & {"key", "origin", "id"} or self.entry.fields.keys() >= {"title", "trigger"}
        )

    @property
    def is_a_preference(self) -> bool:
        """A customer's own, which an agent noted. The first release exported these."""
        is_noted = self.notes.get("source", "").startswith("agent:")
        return is_noted and bool(self.fields.get("scope", {}).get("end_user"))

    @property
    def lines(self) -> range:
        return self.entry.lines

    @property
    def warnings(self) -> list[str]:
        return self.reading.warnings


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
    lists: list[ListEntry] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    reasons: dict[int, str] = field(default_factory=dict)
    background: set[int] = field(default_factory=set)
    faults: list[tuple[int, str]] = field(default_factory=list)  # the first line of each part that is refused
    preferences: list[Candidate] = field(default_factory=list)  # those that a file kept as code passes over

    def space_named(self, name: str) -> SpaceEntry | None:
        """Whatever kind of blank stands between its words."""
        return next((space for space in self.spaces if space.name.split() == name.split()), None)

    def skip(self, lines: Iterable[int], reason: str) -> None:
        for line in lines:
            self.reasons.setdefault(line, reason)

    def refuse(self, part: Skip) -> None:
        self.skip(part.lines, part.reason)
        if part.reason != USED:
            self.faults.append((part.lines.start, part.reason))

    @property
    def skipped(self) -> list[SkippedLine]:
        """Each line that is not blank and is in no rule, whether or not a reader thought to report it."""
        used = {line for candidate in self.candidates for line in candidate.lines}
        skipped = []
        for line, text in enumerate(self.source, 1):
            unused = _BACKGROUND if line in self.background else "Holds no rule."
            reason = self.reasons.get(line, USED if line in used else unused)
            if text.strip() and reason != USED:
                skipped.append(SkippedLine(line, reason, text.strip()))
        return skipped


def too_long() -> Invalid:
    return Invalid(f"The file is over {MAX_CHARACTERS:,} characters. Split it.", field="content")


def read_file(
    filename: str,
    content: str,
    tools: Sequence[Tool] = (),
    *,
    finder: Finder | None = None,
    shown: Mapping[int, Parsed] | None = None,
) -> RuleFile:
    """Raises `Invalid` if the file as a whole cannot be read. One bad rule only skips its own lines.

    `shown` has, by position, the readings that a preview has settled.
    """
    text = _text_of(content)
    return _read_items(text, _reader(filename, text)(text), tools, finder, shown)


def read_code(content: str, tools: Sequence[Tool] = ()) -> RuleFile:
    """A file that is kept as code. Past calls are not searched, so its sentences read the same every day."""
    text = _text_of(content)
    items = [_refuse_a_fragment(item) for item in read_yaml(text, as_code=True)]
    file = _read_items(text, items, tools, None, None)
    file.preferences = [each for each in file.candidates if each.is_a_preference]
    file.candidates = [each for each in file.candidates if not each.is_a_preference]
    names = [f"list “{each.title}”" for each in file.lists] + [f"space “{each.name}”" for each in file.spaces]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise Invalid(f"The file has the {repeated[0]} twice.", field="content")
    return file


def _refuse_a_fragment(item: Item) -> Item:
    if isinstance(item, Entry) and not item.fields and re.fullmatch(r"[a-z_]*", item.text):
        return Skip(item.lines, "This is neither a sentence nor a rule's fields.")
    return item


def _text_of(content: str) -> str:
    if len(content) > MAX_CHARACTERS:
        raise too_long()
    text = tidy(content)
    if not text.strip():
        raise Invalid("The file is empty.", field="content")
    if text.startswith("{\\rtf"):
        raise Invalid("This is rich text. Save it as a text file first.", field="content")
    return text


def _read_items(
    text: str,
    items: Iterable[Item | Reference],
    tools: Sequence[Tool],
    finder: Finder | None,
    shown: Mapping[int, Parsed] | None,
) -> RuleFile:
    file = RuleFile(text.split("\n"))
    entries = _sort_into(file, items)
    tools = _with_tools_of_cases(tools, entries)
    key_lines: dict[str, int] = {}
    if len(entries) <= MAX_RULES:
        entries = [part for entry in entries for part in separate_rules(entry, tools)]
    if len(entries) > MAX_RULES or len(file.references) > MAX_RULES:
        raise Invalid(f"The file holds more than {MAX_RULES:,} rules. Split it.", field="content")
    if max(len(file.spaces), len(file.lists)) > MAX_RULES:
        raise Invalid(f"The file holds more than {MAX_RULES:,} spaces or lists. Split it.", field="content")
    for position, entry in enumerate(entries):
        parsed = (shown or {}).get(position) or _parse(entry, tools, finder)
        if entry.is_background and not parsed.suggested_mode:
            file.background.update(entry.lines)
            continue
        outcome, *others = (_candidate(position, entry, reading) for reading in parsed.readings)
        if isinstance(outcome, Skip):
            file.refuse(outcome)
        elif (key := outcome.notes.get("key")) in key_lines:
            file.refuse(Skip(entry.lines, f"The rule on line {key_lines[key]} has the key {key} too."))
        else:
            if key:
                key_lines[key] = entry.lines.start
            outcome.alternatives.extend(other for other in others if isinstance(other, Candidate))
            file.candidates.append(outcome)
    return file


def _with_tools_of_cases(tools: Sequence[Tool], entries: Sequence[Entry]) -> list[Tool]:
    """So that a sentence finds its tool where no project is at hand, or in one that has seen none yet."""
    arguments: dict[str, dict[str, Any]] = {}
    for entry in entries:
        with suppress(SpecError):
            cases = read_cases(entry.fields.get("cases"))
            for call in filter(None, (call for case in cases for call in (case.tool_call, *case.history))):
                types = {name: _schema_of(value) for name, value in call.arguments.items()}
                arguments.setdefault(call.name, {}).update(types)
    unknown = [name for name in arguments if all(tool.name != name for tool in tools)]
    return [*tools, *(Tool(name, "", {"type": "object", "properties": arguments[name]}) for name in unknown)]


def _schema_of(value: object) -> dict[str, str]:
    types = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
    return {"type": types.get(type(value), "null")}


def _sort_into(file: RuleFile, items: Iterable[Item | Reference]) -> list[Entry]:
    """Returns those that may be rules."""
    entries = []
    for item in items:
        if isinstance(item, Skip):
            file.refuse(item)
        elif isinstance(item, SpaceEntry):
            file.spaces.append(item)
        elif isinstance(item, ListEntry):
            file.lists.append(item)
        elif isinstance(item, Reference):
            file.references.append(item)
        else:
            entries.append(item)
    return entries


def _reader(filename: str, text: str) -> Callable[[str], Iterable[Item | Reference]]:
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


def _parse(entry: Entry, tools: Sequence[Tool], finder: Finder | None) -> Parsed:
    if not entry.text:
        return Parsed()
    text = f"{entry.text}\n{entry.settings}"
    is_spelt_out = entry.fields.keys() & {"trigger", "check"}
    if is_spelt_out or (entry.is_background and not find_topic(entry.context, Toolbox(tools)).tools):
        finder = None
    return parse_rule(text, tools, context=entry.context, finder=finder)


def _candidate(position: int, entry: Entry, parsed: Parsed) -> Candidate | Skip:
    fields = {**entry.defaults, **parsed.fields, **entry.fields}
    notes = {}
    for name in _NOTES:
        if value := fields.pop(name, None):
            if isinstance(value, list | dict):
                return Skip(entry.lines, f"{name} must be one text.")
            notes[name] = str(value)
    if notes.get("status", "active") not in ("active", "inactive"):
        return Skip(entry.lines, "Only active and inactive rules can be imported.")
    if len(notes.get("origin", "")) > ORIGIN_LENGTH:
        return Skip(entry.lines, "origin is not as an export wrote it. A new rule needs none.")
    try:
        if "key" in notes:
            read_key(notes["key"])
        cases = read_cases(fields.pop("cases") or []) if "cases" in fields else None
        rule = read_rule(fields)
    except SpecError as error:
        return Skip(entry.lines, " ".join([error.message, *parsed.warnings[-1:]]))
    valid = rule.to_json()
    if "scope" not in fields:
        del valid["scope"]  # so that it takes that of the space it goes to
    parsed.warnings[:0] = [warning for warning in entry.warnings if warning not in parsed.warnings]
    return Candidate(position, entry, parsed, valid, notes, cases)
