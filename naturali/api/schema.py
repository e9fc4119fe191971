"""The OpenAPI description of what `CrudApi` and the error convention imply."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from naturali.api.serializers import ErrorSerializer

_VERBS = {"list": "list", "create": "create", "retrieve": "get", "update": "update", "destroy": "delete"}


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        verb, *words = self.get_summary().split()
        return verb.lower() + "".join(word.capitalize() for word in words)

    def get_summary(self) -> str:
        view: Any = self.view
        is_twin_of_patch = self.method == "PUT" and "patch" in view.action_map
        verb = "put" if is_twin_of_patch else _VERBS.get(view.action, view.action)
        noun = (view.plural or f"{view.noun}s") if view.action == "list" else view.noun
        return f"{verb.capitalize()} {noun}"

    def get_description(self) -> str:  # type: ignore[override]
        view: Any = self.view
        return str(getattr(view, view.action).__doc__ or "")

    def get_request_serializer(self) -> Any:
        view: Any = self.view
        shape = (view.create_shape if view.action == "create" else view.update_shape) or view.serializer_class
        return shape(partial=view.action == "update")

    def get_response_serializers(self) -> Any:
        view: Any = self.view
        return (view.action == "create" and view.created_shape) or view.serializer_class

    def get_override_parameters(self) -> list[Any]:
        view: Any = self.view
        return [view.filter_shape] if view.action == "list" and getattr(view, "filter_shape", None) else []

    def _get_request_body(self, direction: Any = "request") -> Any:
        # PUT is partial here too, and spectacular makes fields optional only for PATCH.
        method, self.method = self.method, "PATCH" if self.method == "PUT" else self.method
        try:
            return super()._get_request_body(direction)  # type: ignore[no-untyped-call]
        finally:
            self.method = method

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        bodies: dict[str, Any] = super()._get_response_bodies(direction)
        error = self.resolve_serializer(ErrorSerializer, direction).ref
        for status, description in (("4XX", "The request was refused."), ("5XX", "The request failed.")):
            bodies.setdefault(
                status, {"description": description, "content": {"application/json": {"schema": error}}}
            )
        return bodies
