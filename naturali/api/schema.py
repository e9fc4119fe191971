"""The OpenAPI description of what `CrudApi` and the error convention imply."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from naturali.api.serializers import ErrorSerializer

_VERBS = {"retrieve": "get", "destroy": "delete"}
_FAILURES = {"4XX": "The request was refused.", "5XX": "The request failed."}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation is not None:
            error = self.resolve_serializer(ErrorSerializer, "response").ref
            for status, description in _FAILURES.items():
                response = {"description": description, "content": {"application/json": {"schema": error}}}
                operation["responses"].setdefault(status, response)
        return operation

    def get_operation_id(self) -> str:
        verb, *words = self.get_summary().split()
        return verb.lower() + "".join(word.capitalize() for word in words)

    def get_summary(self) -> str:
        view: Any = self.view
        if view.action == "list":
            return f"List {view.plural or view.noun + 's'}"
        if self.method == "PUT" and "patch" in view.action_map:
            return f"Put {view.noun}"
        verb = _VERBS.get(view.action, view.action)
        return f"{verb.capitalize()} {view.noun}"

    def get_description(self) -> str:  # type: ignore[override]
        view: Any = self.view
        return str(getattr(view, view.action).__doc__ or "")

    def get_request_serializer(self) -> Any:
        view: Any = self.view
        if view.action == "create":
            return (view.create_shape or view.serializer_class)()
        return (view.update_shape or view.serializer_class)(partial=view.action == "update")

    def get_response_serializers(self) -> Any:
        view: Any = self.view
        if view.action == "create" and view.created_shape:
            return view.created_shape
        return view.serializer_class

    def get_override_parameters(self) -> list[Any]:
        view: Any = self.view
        if view.action == "list" and getattr(view, "filter_shape", None):
            return [view.filter_shape]
        return []
