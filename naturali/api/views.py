"""An API view identifies the actor, parses input, calls one service and formats the result."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeVar

from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSetMixin

from naturali.api.serializers import validate
from naturali.core.actor import Actor
from naturali.core.errors import Invalid
from naturali.projects.models import ApiKey
from naturali.projects.selectors import key_actor

ShapeClass = type[serializers.Serializer[Any]]
F = TypeVar("F", bound=Callable[..., Any])


class Api(ViewSetMixin, GenericAPIView):  # type: ignore[type-arg]
    """A group of operations. Under `/v1/projects/<project_id>`, `self.actor` is the caller in that project."""

    actor: Actor
    key: ApiKey

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        assert isinstance(request.auth, ApiKey)
        self.key = request.auth
        if "\x00" in request.path:
            raise Invalid("The address holds a NUL character.")
        if "project_id" in self.kwargs:
            self.actor = key_actor(self.key, self.kwargs["project_id"])

    def body(self, shape: ShapeClass, *, partial: bool = False) -> dict[str, Any]:
        return validate(shape, dict(self.request.data), partial=partial)

    def query(self, shape: ShapeClass) -> dict[str, Any]:
        """The query parameters that `shape` declares. Any other, but for paging, is refused."""
        fields = shape().fields
        given = {
            name: values if isinstance(fields.get(name), serializers.ListField) else values[-1]
            for name, values in self.request.query_params.lists()
            if name not in ("limit", "offset")
        }
        return validate(shape, given)

    def page(self, rows: Iterable[Any], shape: ShapeClass) -> Response:
        return self.get_paginated_response(shape(self.paginate_queryset(rows), many=True).data)  # type: ignore[arg-type]


def operation(
    operation_id: str,
    summary: str,
    *,
    body: Any = None,
    query: ShapeClass | None = None,
    reply: Any,
    **more: Any,
) -> Callable[[F], F]:
    """Document a method. `reply` is a serializer (200), one with `many=True` (a page), or {status: serializer}."""
    return extend_schema(
        operation_id=operation_id,
        summary=summary,
        request=body,
        parameters=[query] if query else [],
        responses=reply,
        **more,
    )


def route(pattern: str, view: type[Api], **methods: str) -> URLPattern:
    """`route("memories/<memory_id>/retract", MemoryApi, post="retract")`"""
    typed = re.sub(
        r"<(\w+)>", r"<str:\1>", pattern
    )  # the OpenAPI document takes a parameter's type from here
    return path(typed, view.as_view(dict(methods)))


class CrudApi(Api):
    """List, create, get, update and delete, for a resource that supplies the five hooks below."""

    noun: ClassVar[str]  # "memory rule" gives createMemoryRule, listMemoryRules and <memory_rule_id>
    plural: ClassVar[str] = ""
    serializer_class: ShapeClass  # the reply, and the input unless one of these is set
    create_shape: ClassVar[ShapeClass | None] = None
    update_shape: ClassVar[ShapeClass | None] = None
    created_shape: ClassVar[ShapeClass | None] = None  # the reply to create, where it tells more
    filter_shape: ClassVar[ShapeClass | None] = None

    def find_all(self, filters: dict[str, Any]) -> Iterable[Any]:
        raise NotImplementedError

    def find(self, id: str) -> Any:
        raise NotImplementedError

    def add(self, fields: dict[str, Any]) -> Any:
        raise NotImplementedError

    def change(self, id: str, fields: dict[str, Any]) -> Any:
        raise NotImplementedError

    def remove(self, id: str) -> None:
        raise NotImplementedError

    @classmethod
    def id_parameter(cls) -> str:
        return f"{cls.noun.lower().replace(' ', '_')}_id"

    @classmethod
    def routes(cls, prefix: str, *, put: bool = False, omit: Sequence[str] = ()) -> list[URLPattern]:
        """`put` adds PUT as a twin of PATCH. `omit` names actions: list, create, retrieve, update, destroy."""
        collection = {"get": "list", "post": "create"}
        item = {"get": "retrieve", "patch": "update", "delete": "destroy"} | (
            {"put": "update"} if put else {}
        )
        return [
            route(
                pattern, cls, **{method: action for method, action in methods.items() if action not in omit}
            )
            for pattern, methods in ((prefix, collection), (f"{prefix}/<{cls.id_parameter()}>", item))
        ]

    def create(self, request: Request, **ids: str) -> Response:
        row = self.add(self.body(self.create_shape or self.serializer_class))
        return Response((self.created_shape or self.serializer_class)(row).data, status=201)

    def retrieve(self, request: Request, **ids: str) -> Response:
        return Response(self.serializer_class(self.find(ids[self.id_parameter()])).data)

    def update(self, request: Request, **ids: str) -> Response:
        fields = self.body(self.update_shape or self.serializer_class, partial=True)
        return Response(self.serializer_class(self.change(ids[self.id_parameter()], fields)).data)

    def destroy(self, request: Request, **ids: str) -> Response:
        self.remove(ids[self.id_parameter()])
        return Response(status=204)

    # Last, because within the class body its name hides the built-in type.
    def list(self, request: Request, **ids: str) -> Response:
        filters = self.query(self.filter_shape or serializers.Serializer)
        return self.page(self.find_all(filters), self.serializer_class)
