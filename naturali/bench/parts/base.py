from collections.abc import Collection
from dataclasses import dataclass
from statistics import median

from naturali.bench.report import Report

RULES, MEMORIES, TURNS = 1000, 10_000, 10_000


@dataclass(frozen=True)
class Column:
    """One database's column of the report, and the scale that it is measured at."""

    report: Report
    database: str
    scale: float

    def size(self, full: int) -> int:
        return max(round(full * self.scale), 10)

    def rounds(self, full: int) -> int:
        return min(self.size(full), full)

    def add(self, work: str, target: str, figure: str, *, met: bool = True) -> None:
        self.report.add(self.database, work, target, figure, met=met)

    def add_ratio(self, work: str, ms: float, base_ms: float, limit: float, of: str) -> None:
        """A `limit` of 0 means that there is no target."""
        figure = f"{ms / base_ms:.2f}× ({ms:.1f} / {base_ms:.1f} ms)"
        target = f"{limit:g}× {of}" if limit else f"none; against {of}"
        self.add(work, target, figure, met=not limit or ms <= limit * base_ms)

    def add_rates(self, work: str, rate: float, base_rate: float, least: float, of: str) -> None:
        figure = f"{rate / base_rate:.2f}× ({rate:.0f} / {base_rate:.0f})"
        self.add(work, f"at least {least:g}× {of}", figure, met=rate >= least * base_rate)

    def against_floor(self, work: str, ms: float, floor: Collection[float], limit: float) -> None:
        self.add_ratio(work, ms, median(floor), limit, "the floor")
