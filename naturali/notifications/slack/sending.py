"""Posting to an incoming webhook, at the pace that Slack allows, and reading its answer."""

from datetime import timedelta

import httpx2
from django.db import transaction

from naturali.core import clock
from naturali.core.crypto import decrypt
from naturali.core.db import release_connection
from naturali.core.errors import Conflict
from naturali.core.outbound import http_client
from naturali.notifications.attempts import TIMEOUT_SECONDS, Attempt, passing_failure, unreachable
from naturali.notifications.models import SlackChannel
from naturali.notifications.slack.messages import Message

# Slack takes one message a second, and short bursts. Beyond those it may accept a message and never show it.
PACE = timedelta(seconds=1)
BURST = 5

_REVOKED = "the address was revoked, or is not whole"
_NO_WORKSPACE = "the workspace is no longer active"
# Slack's errors after which no message will get through.
_GONE = {
    "action_prohibited": "an admin of the workspace forbids posting this way",
    "channel_is_archived": "the channel was archived",
    "channel_not_found": "the channel no longer exists",
    "invalid_token": _REVOKED,
    "no_active_hooks": _REVOKED,
    "no_service": _REVOKED,
    "no_service_id": _REVOKED,
    "no_team": _NO_WORKSPACE,
    "posting_to_general_channel_denied": "whoever made the address may not post to that channel",
    "team_disabled": _NO_WORKSPACE,
    "user_not_found": "the person that it writes to no longer exists",
}
_BAD_MESSAGE = ("invalid_blocks", "invalid_blocks_format", "invalid_payload", "no_text")
_PASSING = (httpx2.codes.REQUEST_TIMEOUT, httpx2.codes.TOO_MANY_REQUESTS)
_ERROR_BYTES = 100


@transaction.atomic
def take_turn(channel_id: str) -> bool:
    """Whether a message may go now. If so, it has been counted."""
    now = clock.now()
    channel = SlackChannel.objects.filter(pk=channel_id)
    booked_until = channel.select_for_update(no_key=True).values_list("booked_until", flat=True).first()
    start = max(booked_until or now, now)
    if start > now + (BURST - 1) * PACE:
        return False
    return bool(channel.update(booked_until=start + PACE))


def post_message(channel: SlackChannel, message: Message) -> Attempt:
    try:
        url = decrypt(channel.encrypted_url)
    except Conflict:
        return Attempt("The address cannot be read, as this server has lost its key. Enter it again.")
    release_connection()
    try:
        with http_client().stream("POST", url, json=message, timeout=TIMEOUT_SECONDS) as reply:
            return _read(reply)
    except httpx2.HTTPError as error:
        return unreachable(error, "Slack")


def _read(reply: httpx2.Response) -> Attempt:
    if reply.is_success:
        return Attempt()
    if reply.is_server_error or reply.status_code in _PASSING:
        return passing_failure(reply, "Slack")
    # Only an error that we know is repeated: any other body may quote the address, or the message.
    error = next(reply.iter_bytes(_ERROR_BYTES), b"").decode(errors="replace").strip()
    if error in _GONE:
        return Attempt(f"Slack answered {error}: {_GONE[error]}. Messages were switched off.", is_gone=True)
    if error in _BAD_MESSAGE:
        return Attempt(f"Slack refused this message: {error}.", is_final=True)
    return Attempt(f"Slack answered {reply.status_code}. Check the address.", is_final=True)
