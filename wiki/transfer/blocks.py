"""A Markdown file as a flat list of headings, paragraphs, list items, code and tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from naturali.core.errors import Invalid
from naturali.core.markdown import BoundedParser, TooIntricate
from wiki.parsing.template import label_of
from wiki.transfer.tables import Row

# Indented text is text here: people indent for looks far more often than for code.
_MARKDOWN = MarkdownIt("commonmark").enable("table").disable(["code", "reference", "inline"])
_PARSER = BoundedParser(_MARKDOWN, max_steps=400_000)  # 2,000 rules of 20 lines each fit
_OTHER_BULLET = re.compile(r"(?m)^( *)(?:[•◦▪●·–—]|[a-z][.)])[ \t]+")
_BOLD = re.compile(r"(?<![\w*/])(\*\*|__|[*_])(?=\w|`)([^*_\n]{1,300})(?<=\S)\1(?![\w*/])")


@dataclass(slots=True)
class Block:
    kind: str  # heading, paragraph, item, code, table or other
    lines: range
    text: str = ""
    children: list["Block"] = field(default_factory=list)  # what is nested in a list item
    rows: list[Row] = field(default_factory=list)
    level: int = 0  # of a heading
    number: int | None = None  # of an item in a numbered list


def read_blocks(text: str) -> list[Block]:
    text = _OTHER_BULLET.sub(r"\1- ", text.replace("\u00a0", " ").replace("\u200b", ""))
    # Two spaces do not nest a bullet under "1." in CommonMark, though that is what their writer meant.
    text = re.sub(r"(?m)^( {2,12})(?=[-*+] |\d{1,3}[.)] )", r"\1\1", text)
    try:
        tokens = _PARSER.parse(text)
    except TooIntricate:
        message = "The file has too many lines, list items or table cells to be read as rules. Split it."
        raise Invalid(message, field="content") from None
    return list(_blocks(SyntaxTreeNode(tokens)))


def _lines(node: SyntaxTreeNode) -> range:
    start, end = node.map or (0, 0)
    return range(start + 1, end + 1)


def _blocks(parent: SyntaxTreeNode) -> Iterator[Block]:
    for node in parent.children:
        match node.type:
            case "heading" if node.markup.startswith("#") or not _reads_as_rule(node.children[0].content):
                yield Block("heading", _lines(node), node.children[0].content, level=int(node.tag[1]))
            case "paragraph" | "heading":  # a rule with a dividing line right under it is no heading
                yield from _paragraphs(node)
            case "bullet_list" | "ordered_list" | "blockquote":
                yield from _blocks(node)
            case "list_item":
                yield from _item(list(_blocks(node)), int(node.info) if node.info else None)
            case "fence":
                yield Block("code", _lines(node), node.content.strip("\n"))
            case "table":
                rows = [row for part in node.children for row in part.children]
                yield Block("table", _lines(node), rows=[_row(row) for row in rows])
            case _:
                yield Block("other", _lines(node))


def _row(node: SyntaxTreeNode) -> Row:
    return Row(_lines(node), [cell.children[0].content for cell in node.children])


def _reads_as_rule(text: str) -> bool:
    return "\n" in text or text.endswith(".") or label_of(text) is not None


def _paragraphs(node: SyntaxTreeNode) -> Iterator[Block]:
    """One block, unless the lines are not wrapped prose but a rule or a label each."""
    lines = [line.strip() for line in node.children[0].content.split("\n")]
    is_wrapped = any(line[:1].isalpha() and not line[:1].isupper() for line in lines)
    starts = [index for index, line in enumerate(lines) if index == 0 or not is_wrapped or label_of(line)]
    first = _lines(node).start
    for start, end in pairwise([*starts, len(lines)]):
        yield Block("paragraph", range(first + start, first + end), " ".join(lines[start:end]))


def _item(parts: list[Block], number: int | None) -> Iterator[Block]:
    if not parts or parts[0].kind != "paragraph":
        yield from parts
        return
    item = Block("item", parts[0].lines, re.sub(r"^\[[ xX]\] ", "", parts[0].text), number=number)
    texts = [item.text]
    for part in parts[1:]:
        if part.kind == "paragraph" and not item.children and not label_of(part.text):
            texts.append(part.text)
            item.lines = range(item.lines.start, part.lines.stop)
        else:
            item.children.append(part)
    item.text = " ".join(texts)
    yield item


def flatten(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from flatten(block.children)


def plain(text: str) -> str:
    """Without bold and italics, which are for the eye and get in the grammar's way."""
    return _BOLD.sub(r"\2", _BOLD.sub(r"\2", text)).strip()


def outline(items: Sequence[Block], indent: str = "") -> Iterator[str]:
    """The lines of a list, with its numbers and its nesting."""
    for item in items:
        bullet = "-" if item.number is None else f"{item.number}."
        if text := item.text or "; ".join(", ".join(row.cells) for row in item.rows):
            yield f"{indent}{bullet} {text}"
        yield from outline(item.children, indent + " " * (len(bullet) + 1))


def write_table(rows: Sequence[Row]) -> str:
    header, *others = ([cell.replace("|", "\\|") for cell in row.cells] for row in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *others])
