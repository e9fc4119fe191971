"""Texts that come in pieces. Adding each piece to a string would copy all that came before it."""

from io import StringIO
from typing import Any

from naturali.agents.chat import Json


def extend_text(holder: Json, name: str, piece: str) -> None:
    text = holder.get(name)
    if not isinstance(text, StringIO):
        start, text = text or "", StringIO()
        text.write(start)
        holder[name] = text
    text.write(piece)


def extend_list(holder: Json, name: str, more: list[Any]) -> None:
    holder[name] = holder.get(name) or []
    holder[name].extend(more)


def joined(value: Any) -> Any:
    """A copy in which each text that was extended is a string."""
    if isinstance(value, StringIO):
        return value.getvalue()
    if isinstance(value, dict):
        return {name: joined(part) for name, part in value.items()}
    return list(map(joined, value)) if isinstance(value, list) else value
