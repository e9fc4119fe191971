"""Markdown as safe HTML, for a bounded amount of work."""

from dataclasses import dataclass

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

# A step is a line or a mark that is looked at, or a tag that is made. A page of 500,000 characters of prose fits.
MAX_STEPS = 120_000
MAX_ADDRESSES = 2_000_000  # characters in all links: each `[name]` repeats the address that it stands for


class TooIntricate(Exception):
    pass


@dataclass(slots=True)
class _Work:
    looks: int = 0
    tags: int = 0


def render_markdown(text: str) -> str:
    """Raises `TooIntricate`."""
    if sum(map(text.count, "|*_")) > MAX_STEPS:  # a whole row or run of these is read in one look
        raise TooIntricate
    env = {"work": _Work()}
    tokens = _PARSER.parse(text, env)
    attributes = (each.attrs.values() for token in tokens for each in token.children or ())
    if sum(len(str(value)) for values in attributes for value in values) > MAX_ADDRESSES:
        raise TooIntricate
    return nh3.clean(_PARSER.renderer.render(tokens, _PARSER.options, env))


def _count_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    state.env["work"].tags = len(state.tokens)
    return _count(state.env["work"])


def _count_mark(state: StateInline, silent: bool) -> bool:
    return _count(state.env["work"])


def _count(work: _Work) -> bool:
    """As a rule of the parser that matches nothing."""
    work.looks += 1
    if work.looks + work.tags > MAX_STEPS:
        raise TooIntricate
    return False


# Images are off: an agent's text must not make a reviewer's browser fetch an address.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
# With `alt` it is also asked whether a line ends the block before, as is each row of a table.
_PARSER.block.ruler.before("table", "count", _count_line, {"alt": ["paragraph", "reference", "blockquote"]})
_PARSER.inline.ruler.before("text", "count", _count_mark)
