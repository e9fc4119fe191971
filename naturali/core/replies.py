"""Finding the JSON in what a chat model wrote."""

import json
import re
from collections.abc import Iterator
from typing import Any

from naturali.core.text import clean_json

_OPENING = re.compile(r"[\[{]")
_MAX_ATTEMPTS = 200  # keeps a reply full of stray brackets from taking quadratic time


def json_values(reply: str) -> Iterator[Any]:
    """Each top-level JSON object or list, in order, from among prose and code fences."""
    text = _without_reasoning(reply)
    decoder = json.JSONDecoder(strict=False)
    position = 0
    for _ in range(_MAX_ATTEMPTS):
        opening = _OPENING.search(text, position)
        if opening is None:
            return
        try:
            value, position = decoder.raw_decode(text, opening.start())
            yield clean_json(value)
        except (ValueError, RecursionError):
            position = opening.end()


def _without_reasoning(reply: str) -> str:
    """A reasoning block holds drafts. Some servers drop its opening tag; a cut-off reply lacks the closing one."""
    text = reply.lstrip()
    if text.startswith(("{", "[", "```")):
        return text
    _, closed, answer = text.partition("</think>")
    if closed:
        return answer
    before_reasoning, _, _ = text.partition("<think>")
    return before_reasoning
