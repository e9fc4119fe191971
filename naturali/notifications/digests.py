"""One email a day with all that waits for a person, in all their projects."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from naturali.core import clock
from naturali.core.text import count_of
from naturali.jobs.outbox import enqueue
from naturali.notifications import wording
from naturali.notifications.emails import emailed_memberships, send_email
from naturali.notifications.models import LastDigest
from naturali.notifications.notices import Notice, notices_for_digest
from naturali.projects.links import public_url
from naturali.projects.models import Project, User

DIGEST_HOUR = 8
SHOWN_PER_PROJECT = 25
DAY = timedelta(days=1)


def queue_digests() -> None:
    """Run every hour, so that a server which was down at `DIGEST_HOUR` still sends that day's."""
    now = timezone.localtime(clock.now())
    due_at = now.replace(hour=DIGEST_HOUR, minute=0, second=0, microsecond=0)
    if not settings.EMAIL_HOST or now < due_at:
        return
    readers = User.objects.filter(emails=User.Emails.DIGEST).exclude(last_digest__made_at__gte=due_at)
    for user_id in list(readers.values_list("pk", flat=True)):
        _queue_digest(user_id, due_at)


def email_digest(user_id: str, since: datetime) -> None:
    user = User.objects.filter(pk=user_id, emails=User.Emails.DIGEST).first()
    if user is None:
        return
    sections, total = [], 0
    for member in emailed_memberships().filter(user=user).select_related("project").order_by("created_at"):
        if notices := notices_for_digest(member.project_id, user_id, since):
            sections.append(_section(member.project, notices))
            total += len(notices)
    if sections:
        subject = f"Waiting for you on Naturali: {count_of(total, 'item')}"
        send_email(user, subject, "notifications/digest.txt", {"sections": sections})


@transaction.atomic
def _queue_digest(user_id: str, due_at: datetime) -> None:
    last, _ = LastDigest.objects.get_or_create(user_id=user_id, defaults={"made_at": due_at - DAY})
    # Of two workers, one changes the row.
    if LastDigest.objects.filter(pk=user_id, made_at__lt=due_at).update(made_at=clock.now()):
        enqueue("notifications.email_digest", user_id, last.made_at.isoformat())


def _section(project: Project, notices: list[Notice]) -> dict[str, Any]:
    entries = [
        {"sentence": wording.sentence(each), "standing": wording.standing(each), "url": public_url(each.path)}
        for each in notices[:SHOWN_PER_PROJECT]
    ]
    return {
        "project": wording.name(project.name),
        "entries": entries,
        "more": len(notices) - len(entries),
        "url": public_url(f"/p/{project.pk}/approvals"),
    }
