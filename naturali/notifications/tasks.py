from datetime import timedelta

from celery.schedules import crontab

from naturali.core import clock
from naturali.jobs.registry import job
from naturali.notifications import emails, webhooks  # noqa: F401  (they declare jobs)
from naturali.notifications.models import Delivery

KEEP_DELIVERIES = timedelta(days=30)


@job("notifications.forget_old_deliveries", every=crontab(hour=4, minute=10))
def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=clock.now() - KEEP_DELIVERIES).delete()
