"""Finding the rules in a policy written in Markdown or plain text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import yaml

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
    yield Skip(header, "Front matter, applied to every rule in the file." if settings else "Front matter.")
    shared = entry_from(header, settings)
    for item in _read(read_blocks("\n" * len(header) + body), _Context()):
        yield _with_settings(item, shared) if isinstance(item, Entry) else item


def _front_matter(text: str, first_line: int) -> tuple[dict[str, Any], list[Skip]]:
    """Read key by key, as editors write values such as `globs: **/*` that are not YAML."""
    settings, skips, line = {}, [], first_line
    chunks = re.split(r"(?m)^(?=[\w-]+ ?:)", text)[1:]
    one_rule = any(field_named(chunk.partition(":")[0]) in ("trigger", "action") for chunk in chunks)
    for chunk in chunks:
        key, _, raw = chunk.partition(":")
        lines = range(line, line := line + chunk.count("\n"))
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
    own = {label[0] for line in entry.text.split("\n") if (label := label_of(line))}
    lines = [line for line in shared.text.split("\n") if (label := label_of(line)) and label[0] not in own]
    return replace(entry, text="\n".join([entry.text, *lines]), defaults={**shared.fields, **entry.defaults})


def _read(blocks: Sequence[Block], section: _Context) -> Iterator[Entry | Skip]:
    context, index = section, 0
    while index < len(blocks):
        block, following = blocks[index], blocks[index + 1 : index + 2]
        if count := _template_length(blocks, index):
            titled = index and blocks[index - 1].kind == "heading"
            yield _template(blocks[index : index + count], {"title": section.heading} if titled else {})
        elif block.kind == "heading" and not (block.text.endswith(".") and has(_RULE_WORDS, block.text)):
            context = section = _Context(_plain(block.text), _opening(block.text))
            yield Skip(block.lines, _JOINED if context.opening else "A heading.")
        elif block.kind == "paragraph" and following and _introduces(block, following[0]):
            context = replace(section, opening=_opening(block.text) or section.opening)
            yield Skip(block.lines, _JOINED if _opening(block.text) else "Introduces the list under it.")
        else:
            context = context if block.kind == "item" else section
            yield from _read_block(block, context)
        index += count or 1


def _introduces(paragraph: Block, following: Block) -> bool:
    text = _plain(paragraph.text)
    return following.kind == "item" and text.endswith(":") and ". " not in text


def _read_block(block: Block, context: _Context) -> Iterator[Entry | Skip]:
    text = _plain(block.text)
    if block.kind == "table" and header_score(block.rows[0][1]):
        yield from read_table(block.rows)
    elif block.kind == "table":
        yield Skip(block.lines, "A table with no Rule or Action column.")
    elif block.kind == "code":
        yield Skip(block.lines, "A code block.")
    elif block.kind == "item":
        yield from _read_item(block, context)
    elif has(_RULE_WORDS, text) or (text and (context.opening or not _is_english(text))):
        yield _entry(block.lines, block.text, replace(context, heading=""))
    elif text:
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
    lead = _LEAD_TITLE.fullmatch(text)
    titled = lead and not _opening(lead["title"]) and "\n" not in text and lead["rest"][0].isupper()
    text = _plain(lead["rest"] if lead and titled else text)
    if context.opening and not (context.opening[-1] != "," and has(rf"^(?:{NEVER}|always\b)", text)):
        text = f"{context.opening} {text[:1].lower() if text[1:2].islower() else text[:1]}{text[1:]}"
    elif context.heading and has(r"^(?:this|these|it)\b", text):
        text = f"{context.heading}: {text}"
    return Entry(
        lines, write_value(f"\n{text}"), defaults={"title": lead["title"]} if lead and titled else {}
    )


def _opening(text: str) -> str:
    text = _plain(text).rstrip(":,… ")
    if not has(_GOVERNS, text) and not has(r"^don'ts$", text):
        return ""
    if has(r"^(?:if|when|whenever|before) ", text):
        return re.sub(r"(?:,? (?:remember|be sure|make sure) to)?$", "", text, count=1) + ","
    return re.sub("(?i)ts$", "t", text)


def _plain(text: str) -> str:
    """Without bold and italics, which are for the eye and get in the grammar's way."""
    return _BOLD.sub(r"\2", _BOLD.sub(r"\2", text)).strip()


def _label(block: Block) -> str | None:
    prefix = "# " if block.kind == "heading" else ""
    label = label_of(prefix + block.text.partition("\n")[0]) if block.kind != "table" else None
    return label and label[0]


def _template_length(blocks: Sequence[Block], start: int) -> int:
    """How many blocks from `start` fill in one template."""
    seen: list[str] = []
    end = start
    while end < len(blocks):
        block, name = blocks[end], _label(blocks[end])
        if block.kind == "code" or (name and name in seen) or (name == "title" and seen):
            break
        if name is None and not (seen and block.kind != "heading" and _runs_on(blocks[end - 1], block)):
            break
        seen += [name] if name else []
        end += 1
    if not seen:
        return int(blocks[start].kind == "code" and _label(blocks[start]) in ("trigger", "title"))
    action_follows = "trigger" in seen and end - start > 1
    has_action = "action" in seen or action_follows or has(" action:", blocks[start].text)
    return end - start if has_action else 0


def _runs_on(previous: Block, block: Block) -> bool:
    adjacent = previous.lines.stop == block.lines.start and (previous.kind, block.kind) != ("item", "item")
    return adjacent or previous.kind == "heading" or previous.text.rstrip("*_").endswith(":")


def _template(blocks: Sequence[Block], defaults: Mapping[str, Any]) -> Entry:
    parts = list(_flatten(blocks))
    texts = [("# " if part.kind == "heading" else "") + part.text for part in parts]
    if not _label(parts[0]):
        texts[0] = f"Title: {_plain(parts[0].text).rstrip(':')}"
    lines = range(parts[0].lines.start, max(part.lines.stop for part in parts))
    return Entry(lines, "\n".join(texts), defaults=defaults)
