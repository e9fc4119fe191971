from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Report:
    """A row for each kind of work, and a column for each database."""

    databases: list[str]
    cells: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)

    def add(self, database: str, work: str, target: str, figure: str, *, met: bool = True) -> None:
        self.cells.setdefault((work, target), {})[database] = figure if met else f"**{figure}, missed**"

    def lines(self) -> Iterator[str]:
        yield f"| Work | Target | {' | '.join(self.databases)} |"
        yield "|---" * (2 + len(self.databases)) + "|"
        for (work, target), figures in self.cells.items():
            yield f"| {work} | {target} | {' | '.join(figures.get(name, '–') for name in self.databases)} |"
