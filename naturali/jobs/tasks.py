from celery.schedules import crontab

from naturali.jobs import outbox
from naturali.jobs.registry import job


@job("jobs.forget_old_failures", every=crontab(hour=4, minute=0))
def forget_old_failures() -> None:
    outbox.forget_old_failures()
