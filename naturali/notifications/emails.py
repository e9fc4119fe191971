"""Emails to reviewers. Each is a job of its own, so that one mailbox's trouble touches no other."""

import logging
from collections.abc import Set
from smtplib import SMTPDataError, SMTPRecipientsRefused
from typing import Any

from django.conf import settings
from django.core import signing
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse

from naturali.core.actor import GRANTS, Can
from naturali.core.db import release_connection
from naturali.core.errors import NotFound
from naturali.core.text import shorten
from naturali.jobs.outbox import enqueue, withdraw
from naturali.projects.models import Membership, User

logger = logging.getLogger(__name__)

FIRST_PERMANENT_CODE = 500
STOP_LINK_SALT = "naturali.stop-emails"


@transaction.atomic
def email_reviewers(project_id: str, subject: str, path: str, about: list[str] | None) -> None:
    """`about` is the end user and tenant whose words the subject may hold."""
    for user_id in _readers(project_id).values_list("user_id", flat=True):
        enqueue(
            "notifications.email_reviewer", project_id, user_id, subject, path, about, project_id=project_id
        )


def email_reviewer(project_id: str, user_id: str, subject: str, path: str) -> None:
    reviewer = _readers(project_id).select_related("user", "project").filter(user_id=user_id).first()
    if reviewer is None:
        return
    email = _compose(reviewer, subject, path)
    release_connection()
    try:
        email.send()
    except (SMTPRecipientsRefused, SMTPDataError) as refusal:
        code = _code_of(refusal)
        if code < FIRST_PERMANENT_CODE:
            raise
        logger.warning("The mail server refused an email to %s for good (%d)", user_id, code)


def withdraw_emails(*, project_id: str, end_user: str, tenant: str, about_ids: Set[str]) -> None:
    def is_theirs(arguments: list[Any]) -> bool:
        path, about = arguments[-2:]
        return about == [end_user, tenant] or path.rpartition("/")[2] in about_ids

    for job in ("notifications.email_reviewers", "notifications.email_reviewer"):
        withdraw(job, project_id=project_id, where=is_theirs)


def find_reader(token: str) -> User:
    """Whose stop link this is."""
    try:
        return User.objects.get(pk=_stop_signer().unsign(token))
    except (signing.BadSignature, User.DoesNotExist):
        raise NotFound("This link does not work. Use the one in the latest email.") from None


def _readers(project_id: str) -> QuerySet[Membership]:
    return Membership.objects.filter(
        project_id=project_id,
        project__is_demo=False,
        is_pending=False,
        role__in=[role for role, grants in GRANTS.items() if Can.REVIEW in grants],
        user__emails_enabled=True,
    )


def _compose(reviewer: Membership, subject: str, path: str) -> EmailMessage:
    base_url = settings.NATURALI_PUBLIC_URL
    stop_url = base_url + reverse("stop-emails", args=[_stop_signer().sign(reviewer.user_id)])
    context = {"subject": subject, "url": base_url + path, "project": reviewer.project, "stop_url": stop_url}
    return EmailMessage(
        subject=shorten(f"[{reviewer.project.name}] {subject}", 150),
        body=render_to_string("notifications/email.txt", context),
        to=[reviewer.user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )


def _stop_signer() -> signing.Signer:
    return signing.Signer(salt=STOP_LINK_SALT, sep=".")


def _code_of(refusal: SMTPRecipientsRefused | SMTPDataError) -> int:
    if isinstance(refusal, SMTPDataError):
        return refusal.smtp_code
    [(code, _)] = refusal.recipients.values()
    return code
