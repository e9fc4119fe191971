"""A Markdown file's sections, each with the headings that it stands under."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from wiki.parsing.headings import Context
from wiki.parsing.quoting import has
from wiki.transfer.blocks import Block, plain
from wiki.transfer.bodies import JOINED, Found, Place, read_body
from wiki.transfer.entries import Reference, Skip
from wiki.transfer.labelled import template_length
from wiki.transfer.lists import (
    opening_of,
    tells,
)

_NAMES_A_DOCUMENT = r"\b(?:policy|handbook|manual|guidelines|instructions|playbook|prompt)\b"

HEADING = "A heading."


def read_sections(blocks: Sequence[Block]) -> Iterator[Found]:
    """Each stretch between two headings, with the headings that it stands under."""
    starts = _section_starts(blocks)
    title = _title([blocks[start] for start in starts])
    above: list[Block] = []
    yield from _read_section(blocks[: starts[0]] if starts else blocks, Place())
    for start, end in pairwise([*starts, len(blocks)]):
        heading = blocks[start]
        above = [*(outer for outer in above if outer.level < heading.level), heading]
        place = _place_under(above, title)
        yield Skip(heading.lines, JOINED if place.opening else HEADING)
        yield from _read_section(blocks[start + 1 : end], place)


def _section_starts(blocks: Sequence[Block]) -> list[int]:
    """A heading may be a rule itself, or a label of the template."""
    starts, index = [], 0
    while index < len(blocks):
        block, length = blocks[index], template_length(blocks, index)
        is_a_rule = block.text.endswith(".") and tells(block.text)
        if block.kind == "heading" and not length and not is_a_rule:
            starts.append(index)
        index += length or 1
    return starts


def _title(headings: Sequence[Block]) -> Block | None:
    if not headings:
        return None
    first, *others = headings
    stands_alone = first.level == 1 and all(other.level > 1 for other in others)
    is_above_all = bool(others) and all(other.level > first.level for other in others)
    names_the_file = (first.level == 1 or is_above_all) and has(_NAMES_A_DOCUMENT, first.text)
    return first if stands_alone or names_the_file else None


def _place_under(above: Sequence[Block], title: Block | None) -> Place:
    headings = [plain(block.text) for block in above if block is not title and not opening_of(block.text)]
    context = Context(plain(title.text) if above[0] is title else "", tuple(headings))
    return Place(context, heading=plain(above[-1].text), opening=opening_of(above[-1].text))


def _read_section(blocks: Sequence[Block], place: Place) -> Iterator[Found]:
    """A section's reference text makes one note, which has the section's heading for a title."""
    parts = []
    for item in read_body(blocks, place, titles_a_template=True):
        if isinstance(item, Reference):
            parts.append(item)
        else:
            yield item
    if parts:
        yield Reference(
            tuple(line for part in parts for line in part.lines),
            place.heading or parts[0].title,
            "\n\n".join(part.body for part in parts),
            tuple(piece for part in parts for piece in part.pieces),
        )
