"""A field of a dataclass whose value may be worked out when it is first read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Later:
    """Given in place of an `OnDemand` field's value."""

    read: Callable[[], Any]


class OnDemand:
    """Its default is None. The dataclass must have no slots."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return None
        value = vars(instance)[self._name]
        if isinstance(value, Later):
            value = vars(instance)[self._name] = value.read()
        return value

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self._name] = value
