from collections.abc import Callable
from hashlib import sha256
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """Small results, by a digest of the text that they come from. Unlike `lru_cache`, it keeps nobody's words."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._results: dict[bytes, T] = {}

    def get(self, source: bytes, work: Callable[[], T]) -> T:
        key = sha256(source).digest()
        result = self._results.get(key)
        if result is None:
            if len(self._results) >= self._most:
                self._results = {}
            result = self._results[key] = work()
        return result
