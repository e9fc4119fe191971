from typing import Any

from naturali.agents.credentials import provider_as_seen_by
from naturali.agents.models import Provider
from naturali.agents.serializers.providers import AiProviderSerializer
from naturali.agents.services import providers
from naturali.api.views import CrudApi
from naturali.core.access import access, visible


class ProviderApi(CrudApi):
    noun = "AI provider"
    serializer_class = AiProviderSerializer

    def find_all(self, filters: dict[str, Any]) -> list[Provider]:
        newest_first = visible(Provider, self.actor).order_by("-created_at")
        return [provider_as_seen_by(self.actor, provider) for provider in newest_first]

    def find(self, id: str) -> Provider:
        return provider_as_seen_by(self.actor, access(Provider, self.actor, id))

    def add(self, fields: dict[str, Any]) -> Provider:
        return providers.create_provider(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Provider:
        return providers.update_provider(actor=self.actor, provider_id=id, fields=fields)

    def remove(self, id: str) -> None:
        providers.delete_provider(actor=self.actor, provider_id=id)
