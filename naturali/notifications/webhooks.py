"""Posting an event to a webhook, as Standard Webhooks asks."""

import json

import httpx2
from standardwebhooks.webhooks import Webhook as Signer

from naturali.core import clock
from naturali.core.crypto import decrypt
from naturali.core.db import release_connection
from naturali.core.errors import Conflict
from naturali.core.outbound import http_client
from naturali.notifications.attempts import TIMEOUT_SECONDS, Attempt, passing_failure, unreachable
from naturali.notifications.models import Delivery, Webhook
from naturali.projects.links import public_url


def post_event(webhook: Webhook, delivery: Delivery) -> Attempt:
    try:
        signer = Signer(decrypt(webhook.encrypted_secret))
    except Conflict:
        return Attempt("The signing secret cannot be read. Save this webhook to get a new one.")
    body = json.dumps(
        {
            "type": delivery.event,
            "timestamp": clock.iso(delivery.created_at),
            "url": public_url(delivery.path),
            "data": delivery.data,
        }
    )
    now = clock.now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(delivery.id, now, body),
    }
    release_connection()
    try:
        with http_client().stream(
            "POST", webhook.url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            return _read(reply)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return unreachable(error, "The receiver")


def _read(reply: httpx2.Response) -> Attempt:
    if reply.is_success:
        return Attempt()
    if reply.status_code == httpx2.codes.GONE:
        why = "The receiver answered 410: it wants no more events, so this webhook was switched off."
        return Attempt(why, is_gone=True)
    return passing_failure(reply, "The receiver")
