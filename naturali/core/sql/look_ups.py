"""Small questions that several apps have at one moment, asked in one statement."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from naturali.core.sql.reading import fetch


class LookUp(NamedTuple):
    """A statement that selects one value of text or a number, or no row. JSON comes as text."""

    statement: str
    parameters: tuple[Any, ...]

    def ask(self) -> Any:
        return Found()[self]


class Found(dict[LookUp, Any]):
    """The answers so far, None for no row. One that is missing is asked for by itself."""

    def __missing__(self, look_up: LookUp) -> Any:
        self.ask([look_up])
        return self[look_up]

    def ask(self, look_ups: Iterable[LookUp]) -> None:
        if asked := list(look_ups):
            self.ask_beside(asked, "", [])

    def ask_beside(
        self, look_ups: Sequence[LookUp], selection: str, parameters: Sequence[Any]
    ) -> tuple[Any, ...] | None:
        """`selection` is what follows SELECT in a statement for one row. Returns that row."""
        parts = [*(f"({each.statement})" for each in look_ups), selection]
        theirs = [value for each in look_ups for value in each.parameters]
        found = fetch(f"SELECT {', '.join(filter(None, parts))}", [*theirs, *parameters])
        if not found:
            return None
        self.update(zip(look_ups, found[0], strict=False))
        return found[0][len(look_ups) :]
