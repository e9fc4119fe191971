"""Finding the rules in a policy written in Markdown or plain text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import yaml

from wiki.engine.wording import lower_first
from wiki.parsing.quoting import has
from wiki.parsing.template import label_of, write_value
from wiki.parsing.words import IMPERATIVE, NEVER
from wiki.transfer.blocks import Block, read_blocks
from wiki.transfer.entries import Entry, Skip, field_named
from wiki.transfer.tables import header_score, read_table
from wiki.transfer.yaml_files import entry_from, load_value

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[\w-]+ ?:.*\n)(?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)")
_RULE_WORDS = (
    rf"(?:^|[.!:]  ?)(?:{IMPERATIVE}|(?:if|when|whenever|before|after|prefer|follow|write)\b)"
    r"|\b(?:always|never|must|should|shall|do not|don't|cannot|can't|only"
    r"|ha(?:ve|s) to|needs?|requires?|not allowed|at most)\b"
)
# A heading or an introduction without which the items under it would mean something else.
_GOVERNS = rf"^(?:(?:if|when|whenever|before) (?!to\b)|(?:{NEVER}|(?:you must )?always|avoid)(?:s?$|.*\bto$))"
_JOINED = "Its words open each rule under it."
_LEAD_TITLE = re.compile(r"\*\*(?P<title>[^*]{1,80}?)(?::\*\*|\*\* ?[:—–-]) +(?P<rest>.+)", re.DOTALL)
_BOLD = re.compile(r"(?<![\w*/])(\*\*|__|[*_])(?=\w|`)([^*_\n]{1,300})(?<=\S)\1(?![\w*/])")


@dataclass(frozen=True, slots=True)
class _Context:
    heading: str = ""
    opening: str = ""  # words that each item completes, such as "Never" or "When a parcel is late,"


def read_markdown(text: str) -> Iterator[Entry | Skip]:
    found = _FRONT_MATTER.match(text)
    if not found:
        yield from _read(read_blocks(text), _Context())
        return
    settings, skips = _front_matter(found[1], first_line=text.count("\n", 0, found.start(1)) + 1)
    yield from skips
    header = range(1, text.count("\n", 0, found.end()) + 1)
    body = text[found.end() :]
    if settings.keys() & {"trigger", "action"}:  # the file is one rule
        lines = range(1, text.count("\n") + 2)
        action = "\n".join(filter(None, [str(settings.get("action") or ""), body.strip()]))
        yield entry_from(lines, settings | {"action": action})
        return
    reason = "Front matter, applied to every rule in the file." if settings else "Front matter."
    yield Skip(header, reason)
    shared = entry_from(header, settings)
    blocks = read_blocks("\n" * len(header) + body)  # blank lines keep the numbering
    for item in _read(blocks, _Context()):
        if isinstance(item, Entry):
            item = _with_settings(item, shared)
        yield item


def _front_matter(text: str, first_line: int) -> tuple[dict[str, Any], list[Skip]]:
    """Read key by key, as editors write values such as `globs: **/*` that are not YAML."""
    settings, skips, line = {}, [], first_line
    chunks = re.split(r"(?m)^(?=[\w-]+ ?:)", text)[1:]
    one_rule = any(field_named(chunk.partition(":")[0]) in ("trigger", "action") for chunk in chunks)
    for chunk in chunks:
        key, _, raw = chunk.partition(":")
        lines = range(line, line + chunk.count("\n"))
        line = lines.stop
        name = field_named(key)
        if name is None or (name in ("title", "text", "status") and not one_rule):
            skips.append(Skip(lines, f"“{key}” in the front matter is not a setting for rules."))
            continue
        try:
            settings[name] = load_value(chunk)[key.strip()]
        except (yaml.YAMLError, TypeError):
            settings[name] = raw.strip()
    return settings, skips


def _with_settings(entry: Entry, shared: Entry) -> Entry:
    """The entry, with those of the front matter's settings that it does not make itself."""
    own = {_field_of(line) for line in entry.text.split("\n")}
    added = [line for line in shared.text.split("\n") if _field_of(line) not in (None, *own)]
    return replace(entry, text="\n".join([entry.text, *added]), defaults={**shared.fields, **entry.defaults})


def _field_of(line: str) -> str | None:
    """The field that the line's label names, if it has one."""
    name, _ = label_of(line) or (None, "")
    return name


def _read(blocks: Sequence[Block], section: _Context) -> Iterator[Entry | Skip]:
    """`section` lasts until the next heading. `context` may add to it for the length of one list."""
    context, index = section, 0
    while index < len(blocks):
        if length := _template_length(blocks, index):
            follows_heading = index > 0 and blocks[index - 1].kind == "heading"
            defaults = {"title": section.heading} if follows_heading else {}
            yield _template(blocks[index : index + length], defaults)
            index += length
            continue
        block = blocks[index]
        if _opens_a_section(block):
            context = section = _Context(_plain(block.text), _opening(block.text))
            yield _skip_introduction(block, "A heading.")
        elif _introduces_a_list(blocks, index):
            context = replace(section, opening=_opening(block.text) or section.opening)
            yield _skip_introduction(block, "Introduces the list under it.")
        else:
            if block.kind != "item":
                context = section
            yield from _read_block(block, context)
        index += 1


def _opens_a_section(block: Block) -> bool:
    """A heading may be a rule itself."""
    if block.kind != "heading":
        return False
    return not (block.text.endswith(".") and has(_RULE_WORDS, block.text))


def _skip_introduction(block: Block, reason: str) -> Skip:
    if _opening(block.text):
        return Skip(block.lines, _JOINED)
    return Skip(block.lines, reason)


def _introduces_a_list(blocks: Sequence[Block], index: int) -> bool:
    if [block.kind for block in blocks[index : index + 2]] != ["paragraph", "item"]:
        return False
    text = _plain(blocks[index].text)
    return text.endswith(":") and ". " not in text


def _read_block(block: Block, context: _Context) -> Iterator[Entry | Skip]:
    text = _plain(block.text)
    if block.kind == "table" and header_score(block.rows[0].cells):
        yield from read_table(block.rows)
    elif block.kind == "table":
        yield Skip(block.lines, "A table with no Rule or Action column.")
    elif block.kind == "code":
        yield Skip(block.lines, "A code block.")
    elif block.kind == "item":
        yield from _read_item(block, context)
    elif not text:
        return
    elif context.opening or has(_RULE_WORDS, text) or not _is_english(text):
        yield _entry(block.lines, block.text, replace(context, heading=""))
    else:
        yield Skip(block.lines, "Reads as background. To import it, make it a list item.")


def _is_english(text: str) -> bool:
    """Other languages have rule words that we do not know, so their sentences are all kept."""
    common = r"\b(?:the|an?|is|are|and|of|to|for|this|you|we|our|in|by|with)\b"
    return has(common, text) or not text.endswith((".", "。", "!", "！"))


def _read_item(item: Block, context: _Context) -> Iterator[Entry | Skip]:
    text = _plain(item.text)
    if item.children and (opening := _opening(text)) and text.endswith((":", ",")):
        yield Skip(item.lines, _JOINED)
        yield from _read(item.children, replace(context, opening=opening))
    elif item.children and label_of(item.children[0].text) and not label_of(item.text):
        yield _template([item], {})
    elif item.children and not text.endswith("."):  # "Stack:" and its parts make sense only together
        parts = [part for part in _flatten(item.children) if part.text]
        lines = range(item.lines.start, max(part.lines.stop for part in [item, *parts]))
        yield _entry(lines, "\n".join([item.text, *(f"- {part.text}" for part in parts)]), context)
    else:
        yield _entry(item.lines, item.text, context)
        yield from _read(item.children, context)


def _flatten(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from _flatten(block.children)


def _entry(lines: range, text: str, context: _Context) -> Entry:
    defaults = {}
    if lead := _lead_title(text):
        defaults["title"], text = lead["title"], lead["rest"]
    text = _in_context(_plain(text), context)
    return Entry(lines, write_value(f"\n{text}"), defaults=defaults)


def _lead_title(text: str) -> re.Match[str] | None:
    """The parts of "**Title:** A sentence.", unless the bold words belong to the sentence."""
    lead = _LEAD_TITLE.fullmatch(text)
    if lead is None or "\n" in text or _opening(lead["title"]) or not lead["rest"][0].isupper():
        return None
    return lead


def _in_context(text: str, context: _Context) -> str:
    """The item with the words above it that it needs to stand alone."""
    opens_with_condition = context.opening.endswith(",")
    has_own_opening = has(rf"^(?:{NEVER}|always\b)", text)
    if context.opening and (opens_with_condition or not has_own_opening):
        if text[1:2].islower():  # or the first word is "I", or in capitals
            text = lower_first(text)
        return f"{context.opening} {text}"
    if context.heading and has(r"^(?:this|these|it)\b", text):
        return f"{context.heading}: {text}"
    return text


def _opening(text: str) -> str:
    """What a heading or an introduction puts before each item under it. Empty for most."""
    text = _plain(text).rstrip(":,… ")
    if not has(_GOVERNS, text) and not has(r"^don'ts$", text):
        return ""
    if has(r"^(?:if|when|whenever|before) ", text):
        return re.sub(r"(?:,? (?:remember|be sure|make sure) to)?$", "", text, count=1) + ","
    return re.sub("(?i)ts$", "t", text)  # "Don'ts"


def _plain(text: str) -> str:
    """Without bold and italics, which are for the eye and get in the grammar's way."""
    return _BOLD.sub(r"\2", _BOLD.sub(r"\2", text)).strip()


def _written(block: Block) -> str:
    """Its text as the template would have it."""
    if block.kind == "heading":
        return f"# {block.text}"
    return block.text


def _label(block: Block) -> str | None:
    if block.kind == "table":
        return None
    return _field_of(_written(block).partition("\n")[0])


def _template_length(blocks: Sequence[Block], start: int) -> int:
    """How many blocks from `start` fill in one template."""
    first = blocks[start]
    label = _label(first)
    if first.kind == "code":
        return 1 if label in ("trigger", "title") else 0
    if label is None:
        return 0
    labels, end = {label}, start + 1
    while end < len(blocks) and _continues_template(blocks[end - 1], blocks[end], labels):
        if label := _label(blocks[end]):
            labels.add(label)
        end += 1
    length = end - start
    action_follows = "trigger" in labels and length > 1
    has_action = "action" in labels or action_follows or has(" action:", first.text)
    return length if has_action else 0


def _continues_template(previous: Block, block: Block, labels_so_far: set[str]) -> bool:
    if block.kind == "code":
        return False
    if label := _label(block):
        return label != "title" and label not in labels_so_far
    return block.kind != "heading" and _runs_on(previous, block)


def _runs_on(previous: Block, block: Block) -> bool:
    adjacent = previous.lines.stop == block.lines.start and (previous.kind, block.kind) != ("item", "item")
    return adjacent or previous.kind == "heading" or previous.text.rstrip("*_").endswith(":")


def _template(blocks: Sequence[Block], defaults: Mapping[str, Any]) -> Entry:
    parts = list(_flatten(blocks))
    texts = [_written(part) for part in parts]
    if not _label(parts[0]):
        texts[0] = f"Title: {_plain(parts[0].text).rstrip(':')}"
    lines = range(parts[0].lines.start, max(part.lines.stop for part in parts))
    return Entry(lines, "\n".join(texts), defaults=defaults)
