from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Report:
    """A row for each kind of work, and a column for each database."""

    databases: list[str]
    cells: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)

    def add(self, database: str, work: str, target: str, figure: str, *, met: bool = True) -> None:
        self.cells.setdefault((work, target), {})[database] = figure if met else f"**{figure}, missed**"

    def add_ratio(self, database: str, work: str, ms: float, base_ms: float, limit: float, of: str) -> None:
        """A `limit` of 0 means that there is no target."""
        figure = f"{ms / base_ms:.2f}× ({ms:.1f} / {base_ms:.1f} ms)"
        target = f"{limit:g}× {of}" if limit else f"none; against {of}"
        self.add(database, work, target, figure, met=not limit or ms <= limit * base_ms)

    def lines(self) -> Iterator[str]:
        yield f"| Work | Target | {' | '.join(self.databases)} |"
        yield "|---" * (2 + len(self.databases)) + "|"
        for (work, target), figures in self.cells.items():
            yield f"| {work} | {target} | {' | '.join(figures.get(name, '–') for name in self.databases)} |"
