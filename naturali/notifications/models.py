from datetime import timedelta
from typing import ClassVar, Self
from urllib.parse import urlsplit

from django.db import models

from naturali.core import clock
from naturali.core.models import NAME_LENGTH, EditableModel, ProjectModel


class Event(models.TextChoices):
    APPROVAL_CREATED = "approval.created", "Something waits for approval"
    APPROVAL_PROGRESSED = "approval.progressed", "An item now waits for somebody else"
    APPROVAL_EXPIRING = "approval.expiring", "An item will soon expire"
    APPROVAL_RESOLVED = "approval.resolved", "An item was approved, rejected or has expired"
    SIGNAL_OPENED = "signal.opened", "A signal opened"
    GENERATION_COMPLETED = "generation.completed", "A live turn completed: one event for every turn"


TEST_EVENT = "webhook.test"
# What a webhook gets unless it names its events.
DEFAULT_EVENTS = [Event.APPROVAL_CREATED.value, Event.APPROVAL_RESOLVED.value, Event.SIGNAL_OPENED.value]
# Those that leave somebody something to do. Only they go to mailboxes and to Slack.
EVENTS_FOR_PEOPLE = [
    Event.APPROVAL_CREATED.value,
    Event.APPROVAL_PROGRESSED.value,
    Event.APPROVAL_EXPIRING.value,
    Event.SIGNAL_OPENED.value,
]


class Receiver(EditableModel):
    """An address to which a project's events are posted."""

    audit_noun: ClassVar[str]
    address_field: ClassVar[str]

    events = models.JSONField(default=list, blank=True)
    enabled = models.BooleanField(default=True)
    paused_until = models.DateTimeField(null=True, blank=True)  # as the receiver's Retry-After asked

    class Meta:
        abstract = True

    @property
    def pause(self) -> timedelta:
        """What is left of it."""
        now = clock.now()
        return max(self.paused_until or now, now) - now

    def while_at_this_address(self) -> models.QuerySet[Self]:
        """Its row, unless the address has been changed since it was read."""
        address = {self.address_field: getattr(self, self.address_field)}
        return type(self)._default_manager.filter(pk=self.pk, **address)


class Webhook(Receiver):
    id_prefix = "hook"
    audit_noun = "webhook"
    address_field = "url"

    url = models.CharField(max_length=2000)
    encrypted_secret = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project", "enabled"], name="webhook_in_use")]

    def __str__(self) -> str:
        # Only the host: the rest of a webhook's address is often a token.
        return urlsplit(self.url).netloc.rpartition("@")[2]


class SlackChannel(Receiver):
    """An incoming webhook. Whoever has its address can post to the channel, so it is kept like a secret."""

    id_prefix = "slack"
    audit_noun = "slack_channel"
    address_field = "encrypted_url"

    name = models.CharField(max_length=NAME_LENGTH)  # only a label: the address decides where messages go
    encrypted_url = models.TextField()
    booked_until = models.DateTimeField(null=True, blank=True)  # by the messages sent, at Slack's pace

    class Meta:
        verbose_name = "Slack channel"

    def __str__(self) -> str:
        return self.name


class Delivery(ProjectModel):
    """One event for one receiver. Its id is the `webhook-id`, the same on every attempt."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        SKIPPED = "skipped"

    id_prefix = "msg"

    webhook = models.ForeignKey(Webhook, models.CASCADE, null=True, related_name="deliveries", db_index=False)
    slack_channel = models.ForeignKey(
        SlackChannel, models.CASCADE, null=True, related_name="deliveries", db_index=False
    )
    event = models.CharField(max_length=40)
    # Dropped after the last attempt, as it may hold a customer's words. For Slack it holds only the `id`.
    data = models.JSONField(null=True)
    path = models.CharField(max_length=200, blank=True)  # of the page that the event is about
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["webhook", "-created_at"], name="delivery_newest"),
            models.Index(fields=["slack_channel", "-created_at"], name="delivery_newest_to_slack"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(webhook=None) ^ models.Q(slack_channel=None),
                name="delivery_has_one_receiver",
            )
        ]

    @property
    def receiver(self) -> Webhook | SlackChannel:
        receiver = self.webhook or self.slack_channel
        assert receiver is not None
        return receiver

    @property
    def about_id(self) -> str:
        """The item, signal or turn."""
        return str((self.data or {}).get("id", ""))


class LastDigest(models.Model):
    """When a person's digest was last made, which may have been empty."""

    user = models.OneToOneField("projects.User", models.CASCADE, primary_key=True, related_name="last_digest")
    made_at = models.DateTimeField()
