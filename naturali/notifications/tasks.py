import json
from datetime import timedelta

import httpx2
from celery.schedules import crontab
from django.conf import settings
from django.core.mail import send_mass_mail
from django.template.loader import render_to_string
from standardwebhooks.webhooks import Webhook as Signer

from naturali.core import clock
from naturali.core.actor import GRANTS, Can
from naturali.core.crypto import decrypt
from naturali.core.db import release_connection
from naturali.core.outbound import http_client
from naturali.core.text import shorten
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import job
from naturali.notifications.models import Delivery
from naturali.projects.models import Membership

RETRY_DELAYS = [timedelta(seconds=seconds) for seconds in (5, 60, 300, 1800, 7200, 18000, 36000)]
KEEP_DELIVERIES = timedelta(days=30)


@job("notifications.deliver_webhook")
def deliver_webhook(delivery_id: str) -> None:
    pending = Delivery.objects.filter(pk=delivery_id, status=Delivery.Status.PENDING)
    for delivery in pending.select_related("webhook"):
        error = _post(delivery) if delivery.webhook.enabled else "The webhook was switched off."
        if error and delivery.webhook.enabled and delivery.attempts < len(RETRY_DELAYS):
            enqueue(
                deliver_webhook,
                delivery_id,
                project_id=delivery.project_id,
                delay=RETRY_DELAYS[delivery.attempts],
            )
            pending.update(attempts=delivery.attempts + 1, error=error)
        else:
            status = Delivery.Status.FAILED if error else Delivery.Status.DELIVERED
            pending.update(attempts=delivery.attempts + 1, error=error, status=status, data=None)


def _post(delivery: Delivery) -> str:
    """Returns what went wrong, if anything did."""
    body = json.dumps(
        {"type": delivery.event, "timestamp": clock.iso(delivery.created_at), "data": delivery.data}
    )
    now = clock.now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(decrypt(delivery.webhook.encrypted_secret)).sign(delivery.id, now, body),
    }
    release_connection()
    try:
        with http_client().stream(
            "POST", delivery.webhook.url, content=body, headers=headers, timeout=15
        ) as reply:
            return "" if reply.is_success else f"The receiver answered {reply.status_code}."
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The receiver could not be reached: {str(error) or 'timed out'}"


@job("notifications.email_reviewers")
def email_reviewers(project_id: str, subject: str, path: str) -> None:
    reviewers = Membership.objects.select_related("user", "project").filter(
        project_id=project_id,
        project__is_demo=False,
        is_pending=False,
        role__in=[role for role, grants in GRANTS.items() if Can.REVIEW in grants],
        user__emails_enabled=True,
    )
    context = {"subject": subject, "path": path, "base_url": settings.NATURALI_PUBLIC_URL}
    emails = [
        (
            shorten(f"[{reviewer.project.name}] {subject}", 150),
            render_to_string("notifications/email.txt", context | {"project": reviewer.project}),
            None,
            [reviewer.user.email],
        )
        for reviewer in reviewers
    ]
    release_connection()
    send_mass_mail(emails)


@job("notifications.forget_old_deliveries", every=crontab(hour=4, minute=10))
def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=clock.now() - KEEP_DELIVERIES).delete()
