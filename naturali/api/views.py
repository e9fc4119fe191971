"""An API view identifies the actor, parses input, calls one service and formats the result."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ViewSetMixin

from naturali.api.serializers import Shape, validate
from naturali.core.actor import Actor
from naturali.core.errors import Invalid
from naturali.projects.models import ApiKey
from naturali.projects.selectors.projects import key_actor

ShapeClass = type[serializers.Serializer[Any]]
F = TypeVar("F", bound=Callable[..., Any])

_PAGING = ("limit", "offset")


@dataclass(frozen=True)
class Query:
    """The query parameters that an operation takes."""

    shape: ShapeClass | None = None
    is_paged: bool = False


class Api(ViewSetMixin, GenericAPIView):  # type: ignore[type-arg]
    """A group of operations. Under `/v1/projects/<project_id>`, `self.actor` is the caller in that project."""

    actor: Actor
    key: ApiKey
    is_strict = True  # a query parameter that the operation does not declare is refused

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        assert isinstance(request.auth, ApiKey)
        self.key = request.auth
        if "\x00" in request.path:
            raise Invalid("The address holds a NUL character.")
        if "project_id" in self.kwargs:
            self.actor = key_actor(self.key, self.kwargs["project_id"])
        if self.is_strict and request.query_params and hasattr(self, self.action or ""):
            _check_query(request, self.declared_query())

    def declared_query(self) -> Query:
        return getattr(getattr(self, self.action), "declared_query", Query())

    def body(self, shape: ShapeClass, *, partial: bool = False) -> dict[str, Any]:
        return validate(shape, dict(self.request.data), partial=partial)

    def query(self, shape: ShapeClass) -> dict[str, Any]:
        """The values of the query parameters that `shape` declares."""
        fields = shape().fields
        given: dict[str, Any] = {}
        for name, values in self.request.query_params.lists():
            if isinstance(fields.get(name), serializers.ListField):
                given[name] = values
            elif name in fields:
                given[name] = values[-1]
        return validate(shape, given)

    def page(self, rows: Iterable[Any], shape: ShapeClass) -> Response:
        return self.get_paginated_response(shape(self.paginate_queryset(rows), many=True).data)  # type: ignore[arg-type]


def _check_query(request: Request, declared: Query) -> None:
    fields = (declared.shape or Shape)().fields
    known = set(fields)
    if declared.is_paged:
        known.update(_PAGING)
    if unknown := [name for name in request.query_params if name not in known]:
        raise Invalid(f"Unknown query parameter: {', '.join(unknown[:10])}.", unknownFields=unknown)
    for name, values in request.query_params.lists():
        if len(set(values)) > 1 and not isinstance(fields.get(name), serializers.ListField):
            raise Invalid(f"The query parameter {name} takes one value.", field=name)


def operation(
    operation_id: str,
    summary: str,
    *,
    body: Any = None,
    query: ShapeClass | None = None,
    reply: Any,
    **more: Any,
) -> Callable[[F], F]:
    """Declare a method. `reply` is a serializer (200), one with `many=True` (a page), or {status: serializer}."""
    parameters = [query] if query else []
    document = extend_schema(
        operation_id=operation_id,
        summary=summary,
        request=body,
        parameters=parameters,
        responses=reply,
        **more,
    )

    def declare(method: F) -> F:
        vars(method)["declared_query"] = Query(query, is_paged=isinstance(reply, serializers.ListSerializer))
        return document(method)

    return declare


def route(pattern: str, view: type[Api], **methods: str) -> URLPattern:
    """`route("memories/<memory_id>/retract", MemoryApi, post="retract")`"""
    # The OpenAPI document takes a parameter's type from its converter.
    typed = re.sub(r"<(\w+)>", r"<str:\1>", pattern)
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
        item = {"get": "retrieve", "patch": "update", "delete": "destroy"}
        if put:
            item["put"] = "update"

        def offered(methods: dict[str, str]) -> dict[str, str]:
            return {method: action for method, action in methods.items() if action not in omit}

        return [
            route(prefix, cls, **offered(collection)),
            route(f"{prefix}/<{cls.id_parameter()}>", cls, **offered(item)),
        ]

    def declared_query(self) -> Query:
        if self.action == "list":
            return Query(self.filter_shape, is_paged=True)
        return super().declared_query()

    def create(self, request: Request, **ids: str) -> Response:
        row = self.add(self.body(self.create_shape or self.serializer_class))
        shape = self.created_shape or self.serializer_class
        return Response(shape(row).data, status=201)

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
        filters = self.query(self.filter_shape or Shape)
        return self.page(self.find_all(filters), self.serializer_class)
