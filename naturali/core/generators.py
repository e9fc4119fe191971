"""For generators that yield pieces as they come, and return the whole."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, TypeVar

Piece = TypeVar("Piece")
Converted = TypeVar("Converted")
Whole = TypeVar("Whole")


def relay(
    source: Generator[Piece, None, Whole], convert: Callable[[Piece], Iterable[Converted]]
) -> Generator[Converted, None, Whole]:
    """`yield from source`, with each piece converted."""
    with closing(source):
        while True:
            try:
                piece = next(source)
            except StopIteration as end:
                whole: Whole = end.value
                return whole
            yield from convert(piece)


def drain(source: Generator[Any, None, Whole]) -> Whole:
    while True:
        try:
            next(source)
        except StopIteration as end:
            whole: Whole = end.value
            return whole
