from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_view
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.serializers import Shape
from naturali.api.views import CrudApi, ShapeClass, operation
from naturali.core.access import access, visible
from wiki.models import Page, ProceduralRule, Space
from wiki.selectors import access_rule, from_source, list_revisions, search_pages, visible_rules
from wiki.serializers import pages as shapes
from wiki.services import pages, rules, spaces


class SpaceApi(CrudApi):
    noun = "space"
    serializer_class = shapes.SpaceSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Space]:
        return visible(Space, self.actor).order_by("-created_at", "id")

    def find(self, id: str) -> Space:
        return access(Space, self.actor, id)

    def add(self, fields: dict[str, Any]) -> Space:
        return spaces.create_space(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Space:
        return spaces.update_space(actor=self.actor, space_id=id, fields=fields)

    def remove(self, id: str) -> None:
        spaces.delete_space(actor=self.actor, space_id=id)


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
        page = self.bring_back(ids[self.id_parameter()], self.body(shapes.RestoreSerializer))
        return Response(self.serializer_class(page).data)

    @action(detail=True)
    def revisions(self, request: Request, **ids: str) -> Response:
        page = self.find(ids[self.id_parameter()])
        return self.page(list_revisions(self.actor, page), shapes.RevisionSerializer)


def _document(noun: str, body: ShapeClass, reply: ShapeClass) -> dict[str, Any]:
    name = noun.capitalize()
    return {
        "supersede": operation(
            f"supersede{name}", f"Replace a {noun} with a successor", body=body, reply={201: reply}
        ),
        "restore": operation(
            f"restore{name}", f"Restore a version of a {noun}", body=shapes.RestoreSerializer, reply=reply
        ),
        "revisions": operation(
            f"list{name}Revisions", f"List a {noun}'s revisions", reply=shapes.RevisionSerializer(many=True)
        ),
    }


@extend_schema_view(**_document("page", shapes.PageChangeSerializer, shapes.PageSerializer))
class PageApi(RevisedApi):
    noun = "page"
    serializer_class = shapes.PageSerializer
    create_shape = shapes.PageInputSerializer
    update_shape = shapes.PageChangeSerializer
    filter_shape = shapes.PageFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Page]:
        found = search_pages(visible(Page, self.actor), filters.pop("q", ""))
        return found.filter(**filters).order_by("-created_at", "id")

    def find(self, id: str) -> Page:
        return access(Page, self.actor, id)

    def add(self, fields: dict[str, Any]) -> Page:
        return pages.create_page(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Page:
        return pages.update_page(actor=self.actor, page_id=id, fields=fields)

    def remove(self, id: str) -> None:
        pages.delete_page(actor=self.actor, page_id=id)

    def replace(self, id: str, fields: dict[str, Any]) -> Page:
        return pages.supersede_page(actor=self.actor, page_id=id, fields=fields)

    def bring_back(self, id: str, fields: dict[str, Any]) -> Page:
        return pages.restore_page(actor=self.actor, page_id=id, **fields)


@extend_schema_view(**_document("rule", shapes.RuleChangeSerializer, shapes.RuleSerializer))
class RuleApi(RevisedApi):
    noun = "rule"
    serializer_class = shapes.RuleSerializer
    create_shape = shapes.RuleInputSerializer
    update_shape = shapes.RuleChangeSerializer
    filter_shape = shapes.RuleFilterSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[ProceduralRule]:
        found = search_pages(visible_rules(self.actor), filters.pop("q", ""))
        return from_source(found, filters.pop("source", "")).filter(**filters).order_by("-created_at", "id")

    def find(self, id: str) -> ProceduralRule:
        return access_rule(self.actor, id)

    def add(self, fields: dict[str, Any]) -> ProceduralRule:
        return rules.create_rule(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> ProceduralRule:
        return rules.update_rule(actor=self.actor, rule_id=id, fields=fields)

    def remove(self, id: str) -> None:
        rules.delete_rule(actor=self.actor, rule_id=id)

    def replace(self, id: str, fields: dict[str, Any]) -> ProceduralRule:
        return rules.supersede_rule(actor=self.actor, rule_id=id, fields=fields)

    def bring_back(self, id: str, fields: dict[str, Any]) -> ProceduralRule:
        return rules.restore_rule(actor=self.actor, rule_id=id, **fields)
