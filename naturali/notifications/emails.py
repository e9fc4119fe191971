"""Emails to those who can act. Each is a job of its own, so that one mailbox's trouble touches no other."""

import logging
from collections.abc import Set
from smtplib import SMTPDataError, SMTPRecipientsRefused
from typing import Any

from django.core import signing
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse

from naturali.core.db import release_connection
from naturali.core.errors import NotFound
from naturali.core.text import shorten
from naturali.jobs.outbox import enqueue, withdraw
from naturali.notifications import wording
from naturali.notifications.models import Event
from naturali.notifications.notices import Notice, find_notice
from naturali.projects.links import public_url
from naturali.projects.models import Membership, User

logger = logging.getLogger(__name__)

FIRST_PERMANENT_CODE = 500
STOP_LINK_SALT = "naturali.stop-emails"
SUBJECT_LENGTH = 150


@transaction.atomic
def email_reviewers(project_id: str, event: str, about_id: str) -> None:
    notice = find_notice(project_id, about_id)
    if notice is None:
        return
    for user_id in _readers(project_id, notice, event).values_list("user_id", flat=True):
        enqueue(
            "notifications.email_reviewer",
            *(project_id, user_id, event, about_id),
            project_id=project_id,
            key=f"{user_id}:{event}:{about_id}",
        )


def email_reviewer(project_id: str, user_id: str, event: str, about_id: str) -> None:
    notice = find_notice(project_id, about_id)
    if notice is None:
        return
    readers = _readers(project_id, notice, event).select_related("user", "project")
    reader = readers.filter(user_id=user_id).first()
    if reader is None:
        return
    project, heading = wording.name(reader.project.name), wording.heading(notice, event)
    context = {
        "project": project,
        "heading": heading,
        "standing": wording.standing(notice),
        "url": public_url(notice.path),
    }
    send_email(reader.user, f"[{project}] {heading}", "notifications/email.txt", context)


def send_email(user: User, subject: str, template: str, context: dict[str, Any]) -> None:
    """Raises if it is worth trying again."""
    links = {
        "account_url": public_url(reverse("account")),
        "stop_url": public_url(reverse("stop-emails", args=[_stop_signer().sign(user.pk)])),
    }
    email = EmailMessage(
        subject=shorten(subject, SUBJECT_LENGTH),
        body=render_to_string(template, context | links),
        to=[user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )
    release_connection()
    try:
        email.send()
    except (SMTPRecipientsRefused, SMTPDataError) as refusal:
        code = _code_of(refusal)
        if code < FIRST_PERMANENT_CODE:
            raise
        logger.warning("The mail server refused an email to %s for good (%d)", user.pk, code)


def withdraw_emails(*, project_id: str, about_ids: Set[str]) -> None:
    for job in ("notifications.email_reviewers", "notifications.email_reviewer"):
        withdraw(job, project_id=project_id, where=lambda arguments: arguments[-1] in about_ids)


def find_reader(token: str) -> User:
    """Whose stop link this is."""
    try:
        return User.objects.get(pk=_stop_signer().unsign(token))
    except (signing.BadSignature, User.DoesNotExist):
        raise NotFound("This link does not work. Use the one in the latest email.") from None


def emailed_memberships() -> QuerySet[Membership]:
    return Membership.objects.filter(project__is_demo=False, is_pending=False)


def _readers(project_id: str, notice: Notice, event: str) -> QuerySet[Membership]:
    choices = [User.Emails.AT_ONCE]
    if _is_last_call(notice, event):
        choices.append(User.Emails.DIGEST)
    return emailed_memberships().filter(
        project_id=project_id, user_id__in=list(notice.readers), user__emails__in=choices
    )


def _is_last_call(notice: Notice, event: str) -> bool:
    """The reminder, and what changes after it: the next digest may come too late."""
    if event == Event.APPROVAL_PROGRESSED:
        return notice.was_reminded
    return event == Event.APPROVAL_EXPIRING


def _stop_signer() -> signing.Signer:
    return signing.Signer(salt=STOP_LINK_SALT, sep=".")


def _code_of(refusal: SMTPRecipientsRefused | SMTPDataError) -> int:
    if isinstance(refusal, SMTPDataError):
        return refusal.smtp_code
    [(code, _)] = refusal.recipients.values()
    return code
