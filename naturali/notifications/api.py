from typing import Any

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.views import CrudApi, operation, route
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.notifications.models import SlackChannel, Webhook
from naturali.notifications.serializers import NewWebhookSerializer, SlackChannelSerializer, WebhookSerializer
from naturali.notifications.services import slack, webhooks


class WebhookApi(CrudApi):
    noun = "webhook"
    serializer_class = WebhookSerializer
    created_shape = NewWebhookSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Webhook]:
        return visible(Webhook, self.actor, Can.ADMINISTER).order_by("-created_at")

    def find(self, id: str) -> Webhook:
        return access(Webhook, self.actor, id, Can.ADMINISTER)

    def add(self, fields: dict[str, Any]) -> Webhook:
        return webhooks.create_webhook(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Webhook:
        return webhooks.update_webhook(actor=self.actor, webhook_id=id, fields=fields)

    def remove(self, id: str) -> None:
        webhooks.delete_webhook(actor=self.actor, webhook_id=id)


class SlackChannelApi(CrudApi):
    noun = "Slack channel"
    serializer_class = SlackChannelSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[SlackChannel]:
        return visible(SlackChannel, self.actor, Can.ADMINISTER).order_by("-created_at")

    def find(self, id: str) -> SlackChannel:
        return access(SlackChannel, self.actor, id, Can.ADMINISTER)

    def add(self, fields: dict[str, Any]) -> SlackChannel:
        return slack.create_slack_channel(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> SlackChannel:
        return slack.update_slack_channel(actor=self.actor, channel_id=id, fields=fields)

    def remove(self, id: str) -> None:
        slack.delete_slack_channel(actor=self.actor, channel_id=id)

    @operation("testSlackChannel", "Send a test message", reply={204: None})
    def test(self, request: Request, project_id: str, slack_channel_id: str) -> Response:
        """Waits for Slack's answer. A refusal is a 502 that gives its reason."""
        slack.send_test_message(actor=self.actor, channel_id=slack_channel_id)
        return Response(status=204)


urlpatterns = [
    *WebhookApi.routes("webhooks"),
    *SlackChannelApi.routes("slack-channels"),
    route("slack-channels/<slack_channel_id>/test", SlackChannelApi, post="test"),
]
