from rest_framework import serializers

from naturali.api.fields import Text
from naturali.api.serializers import Resource
from naturali.notifications.models import DEFAULT_EVENTS, EVENTS_FOR_PEOPLE, Event, SlackChannel, Webhook
from naturali.notifications.services.webhooks import signing_secret


class WebhookSerializer(Resource):
    events = serializers.ListField(
        child=serializers.ChoiceField(Event.values),
        required=False,
        help_text=f"By default: {', '.join(DEFAULT_EVENTS)}.",
    )

    class Meta:
        model = Webhook
        fields = ["id", "project_id", "url", "events", "enabled", "created_at", "updated_at"]


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.SerializerMethodField(help_text="Verifies signatures. Only this reply has it.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]

    def get_secret(self, webhook: Webhook) -> str:
        return signing_secret(webhook)


class SlackChannelSerializer(Resource):
    url = Text(
        write_only=True, help_text="The incoming webhook's address. It is encrypted, and never returned."
    )
    events = serializers.ListField(
        child=serializers.ChoiceField(EVENTS_FOR_PEOPLE), required=False, help_text="By default, all."
    )

    class Meta:
        model = SlackChannel
        fields = ["id", "project_id", "name", "url", "events", "enabled", "created_at", "updated_at"]
        extra_kwargs = {"name": {"required": False, "help_text": "A label, such as the channel's name."}}
