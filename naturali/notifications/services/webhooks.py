import base64
import secrets

from django.db import transaction
from django.urls import reverse

from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.crypto import decrypt, encrypt
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Conflict, Invalid
from naturali.core.outbound import check_url
from naturali.notifications.deliveries import queue_delivery
from naturali.notifications.models import DEFAULT_EVENTS, TEST_EVENT, Event, Webhook
from naturali.projects.audit import record_event


@transaction.atomic
def create_webhook(*, actor: Actor, fields: Fields) -> Webhook:
    actor.require(Can.ADMINISTER)
    webhook = Webhook(project_id=actor.project_id, events=list(DEFAULT_EVENTS))
    record_event(actor, "webhook.created", _save(webhook, fields))
    return webhook


@transaction.atomic
def update_webhook(*, actor: Actor, webhook_id: str, fields: Fields) -> Webhook:
    webhook = _save(access(Webhook, actor, webhook_id, Can.ADMINISTER, lock=True), fields)
    record_event(actor, "webhook.updated", webhook, fields=sorted(fields))
    return webhook


@transaction.atomic
def delete_webhook(*, actor: Actor, webhook_id: str) -> None:
    webhook = access(Webhook, actor, webhook_id, Can.ADMINISTER)
    record_event(actor, "webhook.deleted", webhook)
    webhook.delete()


@transaction.atomic
def send_test_event(*, actor: Actor, webhook_id: str) -> None:
    webhook = access(Webhook, actor, webhook_id, Can.ADMINISTER)
    path = reverse("webhooks:detail", args=[webhook.project_id, webhook.pk])
    queue_delivery(
        webhook.deliveries.create(project_id=webhook.project_id, event=TEST_EVENT, data={}, path=path)
    )


def signing_secret(webhook: Webhook) -> str:
    """Empty if it was encrypted under a secret key that is lost."""
    try:
        return decrypt(webhook.encrypted_secret)
    except Conflict:
        return ""


def _save(webhook: Webhook, fields: Fields) -> Webhook:
    if fields.get("url", webhook.url) != webhook.url:
        webhook.paused_until = None
    # Nobody can enter this secret again, so saving is what moves it to today's key, or replaces a lost one.
    secret = signing_secret(webhook) or "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook.encrypted_secret = encrypt(secret)
    save_fields(webhook, fields)
    check_url(webhook.url, field="url")
    if not webhook.events or not set(webhook.events) <= set(Event.values):
        raise Invalid(f"events lists one or more of {', '.join(Event.values)}.", field="events")
    return webhook
