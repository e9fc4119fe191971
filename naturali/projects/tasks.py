from celery.schedules import crontab
from django.contrib.sessions.backends.db import SessionStore

from naturali.jobs.registry import job
from naturali.projects import erased_files


@job("site.clean_files", retries=12)
def clean_files() -> None:
    erased_files.clean_files()


@job("site.forget_expired_sessions", every=crontab(hour=4, minute=20))
def forget_expired_sessions() -> None:
    """Every single sign-on that is begun leaves one, whether or not it is finished."""
    SessionStore.clear_expired()
