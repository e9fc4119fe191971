from functools import cache
from typing import Any

from rest_framework.serializers import Serializer


def render(shape: type[Serializer[Any]], instance: Any) -> dict[str, Any]:
    """`shape(instance).data` for the replies of every turn: building the fields costs more than using them."""
    return dict(_kept(shape).to_representation(instance))


@cache
def _kept(shape: type[Serializer[Any]]) -> Serializer[Any]:
    return shape()
