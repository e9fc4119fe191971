from collections.abc import Callable
from hashlib import sha256
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """Small results, by a digest of the text that they come from. Unlike `lru_cache`, it keeps nobody's words."""

    def __init__(self, most: int, size_of: Callable[[T], int] = lambda _: 1) -> None:
        """Once the sizes add up to more than `most`, it starts afresh."""
        self._most, self._size_of = most, size_of
        self._results: dict[bytes, T] = {}
        self._size = 0

    def get(self, source: bytes, work: Callable[[], T]) -> T:
        key = sha256(source).digest()
        result = self._results.get(key)
        if result is None:
            result = self._results[key] = work()
            self._size += self._size_of(result)
            if self._size > self._most:
                self._results, self._size = {}, 0
        return result
