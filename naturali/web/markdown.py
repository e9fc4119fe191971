"""Markdown as safe HTML."""

import nh3
from markdown_it import MarkdownIt

from naturali.core.markdown import BoundedParser, TooIntricate

MAX_STEPS = 120_000  # a page of 500,000 characters of prose fits
MAX_ADDRESSES = 2_000_000  # characters in all links: each `[name]` repeats the address that it stands for

# Images are off: an agent's text must not make a reviewer's browser fetch an address.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
_PARSER = BoundedParser(_MARKDOWN, MAX_STEPS)


def render_markdown(text: str) -> str:
    """Raises `TooIntricate`."""
    tokens = _PARSER.parse(text)
    attributes = (each.attrs.values() for token in tokens for each in token.children or ())
    if sum(len(str(value)) for values in attributes for value in values) > MAX_ADDRESSES:
        raise TooIntricate
    return nh3.clean(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
