import math
from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.urls import reverse

from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.crypto import decrypt, encrypt
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Conflict, Invalid, UpstreamError
from naturali.core.text import count_of
from naturali.notifications.deliveries import record_attempt
from naturali.notifications.models import EVENTS_FOR_PEOPLE, TEST_EVENT, SlackChannel
from naturali.notifications.slack.addresses import check_address
from naturali.notifications.slack.messages import trial_message
from naturali.notifications.slack.sending import post_message
from naturali.projects.audit import record_event


@transaction.atomic
def create_slack_channel(*, actor: Actor, fields: Fields) -> SlackChannel:
    actor.require(Can.ADMINISTER)
    channel = SlackChannel(project_id=actor.project_id, name="Slack", events=list(EVENTS_FOR_PEOPLE))
    record_event(actor, "slack_channel.created", _save(channel, {"url": "", **fields}))
    return channel


@transaction.atomic
def update_slack_channel(*, actor: Actor, channel_id: str, fields: Fields) -> SlackChannel:
    channel = _save(access(SlackChannel, actor, channel_id, Can.ADMINISTER, lock=True), fields)
    record_event(actor, "slack_channel.updated", channel, fields=sorted(fields))
    return channel


@transaction.atomic
def delete_slack_channel(*, actor: Actor, channel_id: str) -> None:
    channel = access(SlackChannel, actor, channel_id, Can.ADMINISTER)
    record_event(actor, "slack_channel.deleted", channel)
    channel.delete()


def send_test_message(*, actor: Actor, channel_id: str) -> None:
    """Waits for Slack's answer and tries only once, as somebody is watching. It also goes while messages are off."""
    channel = access(SlackChannel, actor, channel_id, Can.ADMINISTER)
    if pause := channel.pause:
        seconds = count_of(math.ceil(pause.total_seconds()), "second")
        raise Conflict(f"Slack asked us to wait. Try again in {seconds}.", code="SLACK_PAUSED")
    message = trial_message(channel.project.name, reverse("approvals:queue", args=[channel.project_id]))
    attempt = post_message(channel, message)
    with transaction.atomic():
        access(SlackChannel, actor, channel_id, Can.ADMINISTER, lock=True)  # it may have been deleted since
        delivery = channel.deliveries.create(project_id=channel.project_id, event=TEST_EVENT)
        record_attempt(delivery, replace(attempt, is_final=True))
    if attempt.error:
        raise UpstreamError(attempt.error)


def has_readable_address(channel: SlackChannel) -> bool:
    try:
        return bool(decrypt(channel.encrypted_url))
    except Conflict:
        return False


def _save(channel: SlackChannel, fields: Fields) -> SlackChannel:
    others = dict(fields)
    if "url" in others:
        channel.encrypted_url = encrypt(check_address(others.pop("url").strip()))
        channel.paused_until = None
    else:
        with suppress(Conflict):  # moves it to today's key, unless its own is lost
            channel.encrypted_url = encrypt(decrypt(channel.encrypted_url))
    save_fields(channel, others)
    if not channel.events or not set(channel.events) <= set(EVENTS_FOR_PEOPLE):
        raise Invalid(f"events lists one or more of {', '.join(EVENTS_FOR_PEOPLE)}.", field="events")
    return channel
