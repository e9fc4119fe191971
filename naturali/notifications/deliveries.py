"""The life of a delivery to a webhook or to Slack: queued, held back, tried, and tried again."""

from datetime import timedelta
from functools import partial

from django.db import transaction

from naturali.core import clock
from naturali.core.actor import Actor
from naturali.jobs.outbox import enqueue
from naturali.notifications.attempts import Attempt
from naturali.notifications.models import TEST_EVENT, Delivery, Event, SlackChannel
from naturali.notifications.notices import find_notice
from naturali.notifications.slack import sending
from naturali.notifications.slack.messages import notice_message
from naturali.notifications.webhooks import post_event
from naturali.projects.audit import record_event

RETRY_DELAYS = [timedelta(seconds=seconds) for seconds in (5, 60, 300, 1800, 7200, 18000, 36000)]
Status = Delivery.Status


def queue_delivery(delivery: Delivery, *, key: str = "", delay: timedelta | None = None) -> None:
    """Turns have a lane for each webhook, so that a slow receiver of many keeps no approval's event waiting."""
    queue = partial(enqueue, project_id=delivery.project_id, key=key, delay=delay)
    if delivery.event == Event.GENERATION_COMPLETED:
        queue("notifications.deliver_turn", delivery.id, lane=delivery.receiver.pk)
    else:
        queue("notifications.deliver_webhook", delivery.id)


def deliver(delivery_id: str) -> None:
    pending = Delivery.objects.filter(pk=delivery_id, status=Status.PENDING)
    delivery = pending.select_related("webhook", "slack_channel").first()
    if delivery is None:
        return
    receiver = delivery.receiver
    is_asked_for = delivery.event == TEST_EVENT and not delivery.attempts
    if not receiver.enabled:
        _finish(delivery, f"The {receiver._meta.verbose_name} was switched off.")
    elif receiver.pause and not is_asked_for:
        _try_later(delivery, receiver.pause)
    elif isinstance(receiver, SlackChannel):
        _tell_slack(delivery, receiver)
    else:
        record_attempt(delivery, post_event(receiver, delivery))


@transaction.atomic
def record_attempt(delivery: Delivery, attempt: Attempt) -> None:
    receiver = delivery.receiver
    same_address = receiver.while_at_this_address()
    if attempt.is_gone and same_address.filter(enabled=True).update(enabled=False, updated_at=clock.now()):
        actor = Actor.system(receiver.project_id)
        record_event(actor, f"{receiver.audit_noun}.updated", receiver, fields=["enabled"])
    if attempt.not_before:
        same_address.update(paused_until=attempt.not_before)
    if attempt.is_worth_repeating and delivery.attempts < len(RETRY_DELAYS):
        _try_later(delivery, RETRY_DELAYS[delivery.attempts])
        Delivery.objects.filter(pk=delivery.pk).update(attempts=delivery.attempts + 1, error=attempt.error)
    else:
        _finish(delivery, attempt.error)


def _tell_slack(delivery: Delivery, channel: SlackChannel) -> None:
    notice = find_notice(delivery.project_id, delivery.about_id)
    if notice is None:
        skipped = {"status": Status.SKIPPED, "error": "It no longer waited for anybody.", "data": None}
        Delivery.objects.filter(pk=delivery.pk, status=Status.PENDING).update(**skipped)
    elif sending.take_turn(channel.pk):
        message = notice_message(notice, delivery.event, channel.project.name)
        record_attempt(delivery, sending.post_message(channel, message))
    else:
        # Behind those that came first, so that a backlog does not wake all at once.
        ahead = channel.deliveries.filter(status=Status.PENDING, created_at__lt=delivery.created_at).count()
        _try_later(delivery, (ahead + 1) * sending.PACE)


def _try_later(delivery: Delivery, delay: timedelta) -> None:
    queue_delivery(delivery, key=delivery.id, delay=delay)


def _finish(delivery: Delivery, error: str) -> None:
    status = Status.FAILED if error else Status.DELIVERED
    pending = Delivery.objects.filter(pk=delivery.pk, status=Status.PENDING)
    pending.update(attempts=delivery.attempts + 1, error=error, status=status, data=None)
