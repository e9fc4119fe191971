"""What a piece of text says about a rule."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Parsed:
    fields: dict[str, Any] = field(default_factory=dict)  # in the API's shape, not yet validated
    warnings: list[str] = field(default_factory=list)
    # "approve" or "block" where the words ask for it. Only a person, or a Mode line, switches it on.
    suggested_mode: str | None = None
    too_wide: bool = False  # words that spare some of the trigger's calls were not understood
    on_any_write: bool = False  # the trigger lists the tools that are known to change something
