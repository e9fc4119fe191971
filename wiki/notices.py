"""What email and Slack say of a signal."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import QuerySet
from django.urls import reverse

from naturali.notifications.notices import Notice
from naturali.projects.selectors.team import reviewers_in
from wiki.models import Signal
from wiki.selectors.signals import by_urgency


class SignalNotices:
    def find(self, project_id: str, about_id: str) -> Notice | None:
        signal = _open_signals(project_id).filter(pk=about_id).first()
        if signal is None:
            return None
        return Notice(signal.summary, path_of(signal), _readers(project_id))

    def for_digest(self, project_id: str, user_id: str, since: datetime) -> Iterator[Notice]:
        """Only new ones: a signal may stay open for months, and nobody has to decide it."""
        readers = _readers(project_id)
        if user_id in readers:
            for signal in by_urgency(_open_signals(project_id).filter(created_at__gte=since)):
                yield Notice(signal.summary, path_of(signal), readers)


def path_of(signal: Signal) -> str:
    return reverse("signals:detail", args=[signal.project_id, signal.pk])


def _open_signals(project_id: str) -> QuerySet[Signal]:
    return Signal.objects.filter(project_id=project_id, status=Signal.Status.OPEN)


def _readers(project_id: str) -> dict[str, str]:
    return {person.id: person.name for person in reviewers_in(project_id)}
