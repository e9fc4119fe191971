from typing import Any

from django.db.models import QuerySet

from naturali.api.views import CrudApi
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.notifications import services
from naturali.notifications.models import Webhook
from naturali.notifications.serializers import NewWebhookSerializer, WebhookSerializer


class WebhookApi(CrudApi):
    noun = "webhook"
    serializer_class = WebhookSerializer
    created_shape = NewWebhookSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Webhook]:
        return visible(Webhook, self.actor, Can.ADMINISTER).order_by("-created_at")

    def find(self, id: str) -> Webhook:
        return access(Webhook, self.actor, id, Can.ADMINISTER)

    def add(self, fields: dict[str, Any]) -> Webhook:
        return services.create_webhook(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Webhook:
        return services.update_webhook(actor=self.actor, webhook_id=id, fields=fields)

    def remove(self, id: str) -> None:
        services.delete_webhook(actor=self.actor, webhook_id=id)


urlpatterns = WebhookApi.routes("webhooks")
