"""What a handler reads, and what it answers."""

import re
from dataclasses import dataclass, field
from typing import Any

from naturali.core.errors import Invalid, UpstreamError
from naturali.core.replies import json_values
from naturali.core.tags import MAX_TAGS, check_tags
from naturali.core.text import as_text, shorten

MAX_CANDIDATES = 20

_FORGED_SPEAKER = re.compile(r"(?<=[\n\r\u2028\u2029])(?=(?:user|assistant|system)\s*:)", re.IGNORECASE)


class HandlerError(UpstreamError):
    default_code = "MEMORY_RULE_HANDLER_FAILED"


@dataclass(frozen=True)
class Candidate:
    content: str
    tags: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Proposal:
    candidates: list[Candidate] = field(default_factory=list)
    # One reason each, and never the text: it may be a secret.
    dropped: list[str] = field(default_factory=list)


def write_transcript(user_text: str, reply: str) -> str:
    """A line of someone's text that looks like a change of speaker is indented, so it stays theirs."""
    said = (("user", user_text), ("assistant", reply))
    return "\n".join(f"{speaker}: {_FORGED_SPEAKER.sub('  ', text)}" for speaker, text in said if text)


def read_candidates(answer: Any) -> list[Candidate]:
    """The facts in a handler's answer, which is JSON or text that holds JSON. Raises `HandlerError`."""
    lists = _lists_in(answer)
    for items in lists:
        candidates = [candidate for candidate in map(_read_candidate, items) if candidate]
        if candidates:
            return candidates[:MAX_CANDIDATES]
    if [] in lists:  # it says that there are none
        return []
    quoted = shorten(as_text(answer), 200)
    raise HandlerError(f'The handler did not answer with {{"facts": [...]}}. It said: {quoted or "nothing"}')


def _lists_in(answer: Any) -> list[list[Any]]:
    """Prose has brackets of its own, so a bare list counts only where there is no {"facts": …}."""
    values = [answer]
    if isinstance(answer, str):
        values = list(json_values(answer))
    labelled = [value["facts"] for value in values if isinstance(value, dict) and "facts" in value]
    return [value for value in labelled or values if isinstance(value, list)]


def _read_candidate(item: Any) -> Candidate | None:
    content, tags = item, None
    if isinstance(item, dict):
        content, tags = item.get("content"), item.get("tags")
    if not isinstance(content, str) or not any(character.isalnum() for character in content):
        return None
    return Candidate(content.strip(), _usable_tags(tags))


def _usable_tags(tags: Any) -> dict[str, str]:
    """A bad tag is no reason to lose the fact."""
    if not isinstance(tags, dict):
        return {}
    flat = {key: as_text(value) for key, value in tags.items() if isinstance(value, str | int | float)}
    allowed = [(key, value) for key, value in flat.items() if _is_allowed(key, value)]
    return dict(allowed[:MAX_TAGS])


def _is_allowed(key: str, value: str) -> bool:
    try:
        check_tags({key: value})
    except Invalid:
        return False
    return True
