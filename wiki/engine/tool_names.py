"""Whether a rule's names and patterns mean a tool, under either of its names."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from naturali.core.tool_names import (
    KEPT_LENGTH,
    may_be_cut,
    name_for_models,
    name_for_people,
    with_allowed_characters,
)


def names_tool(patterns: Iterable[str], name: str) -> bool:
    return any(_means(pattern, name) for pattern in patterns)


def as_spelt_in(texts: Collection[str], name: str) -> str:
    """The tool's name as a condition with these string literals knows it."""
    if exact := next((text for text in texts if name_for_models(text) == name), None):
        return exact
    familiar = name_for_people(name)
    if familiar == name:
        return name
    pieces = (piece for text in texts for piece in re.findall(r"[\w-]+", text) if "_" in piece)
    quotes_the_models_name = any(piece in name and piece not in familiar for piece in pieces)
    return name if quotes_the_models_name else familiar


def _means(pattern: str, name: str) -> bool:
    if "*" not in pattern:
        return name in (pattern, name_for_models(pattern))
    compiled = _compile(pattern)
    if compiled.fullmatch(name) or compiled.fullmatch(name_for_people(name)):
        return True
    return may_be_cut(name) and _compile(_as_offered(pattern)).fullmatch(name) is not None


def _as_offered(pattern: str) -> str:
    """A pattern for a name that was cut. What it says beyond the cut cannot be compared."""
    first, *others = map(with_allowed_characters, pattern.split("*"))
    return f"{first[:KEPT_LENGTH]}*" if len(first) >= KEPT_LENGTH else "*".join([first, *others])


@lru_cache(maxsize=10_000)
def _compile(pattern: str) -> re.Pattern[str]:
    # Atomic groups keep a pattern with many stars from backtracking. fnmatch would also read ? and [.
    first, *middle, last = map(re.escape, pattern.split("*"))
    return re.compile(first + "".join(f"(?>.*?{part})" for part in middle) + f".*{last}", re.DOTALL)
