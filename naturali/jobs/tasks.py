from celery.schedules import crontab

from naturali.jobs import outbox
from naturali.jobs.registry import job

forget_old_failures = job("jobs.forget_old_failures", every=crontab(hour=4, minute=0))(
    outbox.forget_old_failures
)
