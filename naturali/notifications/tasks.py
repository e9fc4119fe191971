from datetime import datetime, timedelta

from celery.schedules import crontab

from naturali.core import clock
from naturali.jobs.registry import Queue, job
from naturali.notifications import deliveries, digests, emails
from naturali.notifications.models import Delivery

KEEP_DELIVERIES = timedelta(days=30)
EMAIL_RETRIES = 7  # over about seven hours, which outlasts greylisting and most outages


@job("notifications.deliver_webhook")
def deliver_webhook(delivery_id: str) -> None:
    deliveries.deliver(delivery_id)


@job("notifications.deliver_turn", queue=Queue.HANDLERS)
def deliver_turn(delivery_id: str) -> None:
    deliveries.deliver(delivery_id)


@job("notifications.email_reviewers")
def email_reviewers(project_id: str, event: str, about_id: str) -> None:
    emails.email_reviewers(project_id, event, about_id)


@job("notifications.email_reviewer", retries=EMAIL_RETRIES)
def email_reviewer(project_id: str, user_id: str, event: str, about_id: str) -> None:
    emails.email_reviewer(project_id, user_id, event, about_id)


@job("notifications.queue_digests", every=crontab(minute=0))
def queue_digests() -> None:
    digests.queue_digests()


@job("notifications.email_digest", retries=EMAIL_RETRIES)
def email_digest(user_id: str, since: str) -> None:
    digests.email_digest(user_id, datetime.fromisoformat(since))


@job("notifications.forget_old_deliveries", every=crontab(hour=4, minute=10))
def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=clock.now() - KEEP_DELIVERIES).delete()
