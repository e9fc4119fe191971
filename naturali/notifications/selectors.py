from django.db.models import QuerySet

from naturali.notifications.models import Delivery, SlackChannel, Webhook

DELIVERIES_SHOWN = 20


def recent_deliveries(receiver: Webhook | SlackChannel) -> QuerySet[Delivery]:
    return receiver.deliveries.defer("data").order_by("-created_at")[:DELIVERIES_SHOWN]
