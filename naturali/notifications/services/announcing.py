from collections.abc import Set
from typing import Any, TypeVar

from django.conf import settings

from naturali.core import sql
from naturali.jobs.outbox import enqueue
from naturali.notifications.deliveries import queue_delivery
from naturali.notifications.emails import withdraw_emails
from naturali.notifications.models import EVENTS_FOR_PEOPLE, Delivery, Event, SlackChannel, Webhook

R = TypeVar("R", Webhook, SlackChannel)


def announce(*, project_id: str, event: str, data: dict[str, Any], path: str) -> None:
    """Tell webhooks and people, once this transaction commits. `path` is the page to open.

    Webhooks get `data`. People get the `Notice` for its `id`, if there still is one when their turn comes.
    """
    for webhook in _subscribers(Webhook, project_id, event):
        queue_delivery(webhook.deliveries.create(project_id=project_id, event=event, data=data, path=path))
    if event in EVENTS_FOR_PEOPLE:
        _tell_people(project_id, event, data["id"])


def any_turn_webhook(project_id: str) -> sql.LookUp:
    statement = """
        SELECT id FROM notifications_webhook WHERE project_id = %s AND enabled = %s AND CAST(events AS text) LIKE %s
        LIMIT 1
    """
    return sql.LookUp(statement, (project_id, True, f"%{Event.GENERATION_COMPLETED}%"))


def erase_end_user(*, project_id: str, end_user: str, tenant: str, about_ids: Set[str]) -> None:
    """Drop what has not gone out yet, about them or about these turns, items and signals."""
    for delivery in Delivery.objects.filter(project_id=project_id, status=Delivery.Status.PENDING).iterator():
        if _owner_of(delivery.data or {}) == (end_user, tenant) or delivery.about_id in about_ids:
            delivery.delete()
    withdraw_emails(project_id=project_id, about_ids=about_ids)


def _tell_people(project_id: str, event: str, about_id: str) -> None:
    for channel in _subscribers(SlackChannel, project_id, event):
        queue_delivery(channel.deliveries.create(project_id=project_id, event=event, data={"id": about_id}))
    if settings.EMAIL_HOST:
        enqueue("notifications.email_reviewers", project_id, event, about_id, project_id=project_id)


def _subscribers(model: type[R], project_id: str, event: str) -> list[R]:
    receivers = model.objects.filter(project_id=project_id, enabled=True)
    return [receiver for receiver in receivers if event in receiver.events]


def _owner_of(data: dict[str, Any]) -> tuple[str, str]:
    return data.get("end_user") or "", data.get("tenant") or ""
