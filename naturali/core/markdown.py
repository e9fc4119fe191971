"""Reading Markdown for a bounded amount of work."""

from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token


class TooIntricate(Exception):
    pass


@dataclass(slots=True)
class _Work:
    max_steps: int
    looks: int = 0
    tags: int = 0

    def count(self) -> bool:
        """As a rule of the parser that matches nothing."""
        self.looks += 1
        if self.looks + self.tags > self.max_steps:
            raise TooIntricate
        return False


class BoundedParser:
    """A step is a line or a mark that is looked at, or a tag that is made."""

    def __init__(self, parser: MarkdownIt, max_steps: int) -> None:
        self._parser, self._max_steps = parser, max_steps
        # With `alt` it is also asked whether a line ends the block before, as is each row of a table.
        alt = ["paragraph", "reference", "blockquote"]
        parser.block.ruler.before("table", "count", _count_line, {"alt": alt})
        parser.inline.ruler.before("text", "count", _count_mark)

    def parse(self, text: str) -> list[Token]:
        """Raises `TooIntricate`."""
        if sum(map(text.count, "|*_")) > self._max_steps:  # a whole row or run of these is read in one look
            raise TooIntricate
        return self._parser.parse(text, {"work": _Work(self._max_steps)})


def _count_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    work: _Work = state.env["work"]
    work.tags = len(state.tokens)
    return work.count()


def _count_mark(state: StateInline, silent: bool) -> bool:
    work: _Work = state.env["work"]
    return work.count()
