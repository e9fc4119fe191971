from dataclasses import dataclass, fields
from datetime import date
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Counts:
    """Of live firings. The three verdicts count only those that the agent was given."""

    fired: int = 0
    followed: int = 0
    ignored: int = 0
    unchecked: int = 0
    prevented: int = 0
    overridden: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, name) + getattr(other, name) for name in COLUMNS))

    def __mul__(self, times: int) -> "Counts":
        return Counts(*(getattr(self, name) * times for name in COLUMNS))

    @property
    def decided(self) -> int:
        return self.followed + self.ignored

    @property
    def not_given(self) -> int:
        """Overridden, only observed, or left out of the prompt."""
        return self.fired - self.decided - self.unchecked

    @property
    def adherence(self) -> float | None:
        if not self.decided:
            return None
        return self.followed / self.decided


COLUMNS = [field.name for field in fields(Counts)]


class Cell(NamedTuple):
    """What one tally is kept for."""

    rule_id: str
    day: date
    rule_version: int
