from typing import Any

from django.db.models import QuerySet

from naturali.api.views import CrudApi
from naturali.core.access import access, visible
from wiki.models import Space
from wiki.serializers.spaces import SpaceSerializer
from wiki.services import spaces


class SpaceApi(CrudApi):
    noun = "space"
    serializer_class = SpaceSerializer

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
