from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from naturali.api.serializers import Resource
from naturali.api.views import CrudApi
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.notifications import services
from naturali.notifications.models import Event, Webhook


class WebhookSerializer(Resource):
    events = serializers.ListField(child=serializers.ChoiceField(Event.values), required=False)

    class Meta:
        model = Webhook
        fields = ["id", "project_id", "url", "events", "enabled", "created_at", "updated_at"]


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.SerializerMethodField(help_text="Verifies signatures. Only this reply has it.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]

    def get_secret(self, webhook: Webhook) -> str:
        return services.signing_secret(webhook)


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
