from typing import Any

from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.serializers import Shape
from naturali.api.views import CrudApi, ShapeClass, operation
from wiki.models import Page
from wiki.selectors.revisions import list_revisions
from wiki.serializers.revisions import RestoreSerializer, RevisionSerializer


class RevisedApi(CrudApi):
    """What pages and rules have beyond CRUD."""

    def replace(self, id: str, fields: dict[str, Any]) -> Page:
        raise NotImplementedError

    def bring_back(self, id: str, fields: dict[str, Any]) -> Page:
        raise NotImplementedError

    @action(detail=True)  # or `extend_schema_view` would not find it
    def supersede(self, request: Request, **ids: str) -> Response:
        successor = self.replace(ids[self.id_parameter()], self.body(self.update_shape or Shape))
        return Response(self.serializer_class(successor).data, status=201)

    @action(detail=True)
    def restore(self, request: Request, **ids: str) -> Response:
        page = self.bring_back(ids[self.id_parameter()], self.body(RestoreSerializer))
        return Response(self.serializer_class(page).data)

    @action(detail=True)
    def revisions(self, request: Request, **ids: str) -> Response:
        page = self.find(ids[self.id_parameter()])
        return self.page(list_revisions(self.actor, page), RevisionSerializer)


def revision_operations(noun: str, body: ShapeClass, reply: ShapeClass) -> dict[str, Any]:
    name = noun.capitalize()
    return {
        "supersede": operation(
            f"supersede{name}", f"Replace a {noun} with a successor", body=body, reply={201: reply}
        ),
        "restore": operation(
            f"restore{name}", f"Restore a version of a {noun}", body=RestoreSerializer, reply=reply
        ),
        "revisions": operation(
            f"list{name}Revisions", f"List a {noun}'s revisions", reply=RevisionSerializer(many=True)
        ),
    }
