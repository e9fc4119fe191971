from functools import cached_property
from typing import Any

from django.db import models

from naturali.agents.models import Agent, Conversation
from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH, ProjectModel
from naturali.masking.sealing import opened
from naturali.projects.models import Project

DIGEST_LENGTH = 64


HEAD_LENGTH = 120  # ten marks
# Its length is no parameter, or the database would not know the index by it.
OUTLINE_HEAD = models.Func(
    "outline", template=f"SUBSTR(%(expressions)s, 1, {HEAD_LENGTH})", output_field=models.TextField()
)


class ImportedConversation(models.Model):
    """By which a later import knows a conversation again. It holds digests in place of text, and outlasts the turns."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    reference = models.CharField(max_length=DIGEST_LENGTH)  # of its id in the log, which others may have too
    id_is_made_up = models.BooleanField(default=False)
    opening = models.CharField(max_length=DIGEST_LENGTH, blank=True)
    occasion = models.CharField(max_length=DIGEST_LENGTH, blank=True)
    exchanges = models.JSONField(null=True)  # an `Outline` of each; null if it was imported without them
    outline = models.TextField(blank=True)  # those joined, for the database to compare
    tombstone = models.CharField(max_length=DIGEST_LENGTH, blank=True)  # set when its end user is erased

    class Meta:
        indexes = [
            models.Index(fields=["project", "reference"], name="imported_by_reference"),
            models.Index("project", "opening", OUTLINE_HEAD, name="imported_by_beginning"),
            models.Index(fields=["tombstone"], name="imported_by_tombstone"),
        ]


class Upload(ProjectModel):
    """A file from the upload page, which jobs import in the background once a person has seen its preview."""

    class Status(models.TextChoices):
        CHECKING = "checking"
        PREVIEW = "preview"
        CONFIRMED = "confirmed"
        CANCELLED = "cancelled"

    id_prefix = "upload"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    filename = models.CharField(max_length=NAME_LENGTH)
    extract = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.CONFIRMED)
    total = models.PositiveIntegerField()  # readable conversations
    checked = models.PositiveIntegerField(default=0)
    summary = models.JSONField(default=dict)  # a `Summary` of the file, without anyone's words or names
    forecast = models.JSONField(default=dict)  # the `Tally` that the preview expects
    # The `Tally` so far.
    imported = models.PositiveIntegerField(default=0)
    extended = models.PositiveIntegerField(default=0)
    different = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    erased = models.PositiveIntegerField(default=0)
    turns = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list)  # [{line, problem, is_partial}]

    def __str__(self) -> str:
        return self.filename

    @property
    def problem_count(self) -> int:
        return len(self.problems) + int(self.summary.get("more_problems", 0))


class UploadedRow(models.Model):
    """A conversation that waits to be imported, and is deleted once it has been."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="rows")
    line = models.PositiveIntegerField()
    conversation = models.JSONField()  # encrypted, but for its owner's names

    @cached_property
    def recorded(self) -> dict[str, Any]:
        return opened(self.conversation)


class Observer(models.Model):
    """The lease by which one worker at a time makes turns of an agent's spans."""

    agent = models.OneToOneField(Agent, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    busy_until = models.DateTimeField(null=True)


class ObservedTrace(models.Model):
    """An OpenTelemetry trace that an agent has sent spans of: see `naturali.doors.services.observing`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=32)
    is_about_agent = models.BooleanField(default=False)  # until then, it has only named a user or a session
    start = models.BigIntegerField(default=0)  # in nanoseconds, by the agent's clock
    run = models.BigIntegerField(null=True)  # the same for traces that share a turn

    end_user = models.CharField(max_length=OWNER_LENGTH, blank=True)
    tenant = models.CharField(max_length=OWNER_LENGTH, blank=True)
    session = models.CharField(max_length=OWNER_LENGTH, blank=True)  # a digest

    received_at = models.DateTimeField(default=clock.now)  # its latest span
    due_at = models.DateTimeField(null=True)  # null while its turns are up to date
    version = models.PositiveIntegerField(default=0)  # counts the requests that brought it spans
    marked_version = models.PositiveIntegerField(default=0)
    is_closed = models.BooleanField(default=False)  # its spans are gone, and it takes no more
    is_swept = models.BooleanField(default=False)  # and so are its marks

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "trace_id"], name="trace_is_observed_once")]
        indexes = [
            models.Index(
                fields=["agent", "due_at"], condition=models.Q(due_at__isnull=False), name="observed_due"
            ),
            models.Index(fields=["is_swept", "received_at"], name="observed_by_age"),
            models.Index(
                fields=["received_at"], condition=models.Q(is_about_agent=False), name="observed_idle"
            ),
        ]


class ObservedSpan(models.Model):
    trace = models.ForeignKey(ObservedTrace, models.CASCADE, related_name="spans", db_index=False)
    span_id = models.CharField(max_length=16)
    end_user = models.CharField(max_length=OWNER_LENGTH, blank=True, db_index=True)
    data = models.JSONField()  # a `Span`, encrypted

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trace", "span_id"], name="span_is_observed_once")]


class ObservedMark(models.Model):
    """A `Mark`, by which a trace finds those that it shares a turn with."""

    trace = models.ForeignKey(ObservedTrace, models.CASCADE, related_name="marks")
    key = models.CharField(max_length=16)
    is_offer = models.BooleanField()
    start = models.BigIntegerField()
    end = models.BigIntegerField()
    scope = models.CharField(max_length=16, blank=True)

    class Meta:
        indexes = [models.Index(fields=["key", "end"], name="mark_by_key")]


class ObservedTurn(models.Model):
    """A turn that was made of a trace. This outlasts the turn, so that one which is made anew keeps its ids."""

    generation_id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    page_id = models.CharField(max_length=ID_LENGTH)  # the generation's `trace_id`
    trace = models.ForeignKey(ObservedTrace, models.CASCADE, related_name="turns")
    digest = models.CharField(max_length=16, blank=True)  # of what it was made from; empty once taken back
    conversation_id = models.CharField(max_length=ID_LENGTH, blank=True)
    message_ids = models.JSONField(default=list)  # those that it added to the conversation
    occurred_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["conversation_id", "occurred_at"], name="observed_by_conversation")]


class HeldReview(models.Model):
    """A person's verdict, flag, case or replay, while its turn is made anew: see `observing.reviews`."""

    trace = models.ForeignKey(ObservedTrace, models.CASCADE, related_name="+")
    generation_id = models.CharField(max_length=ID_LENGTH)
    words = models.CharField(max_length=16)  # a digest of what was asked and answered in the turn
    call = models.JSONField(null=True)  # what tells the call that it is about, if it is about one
    row = models.TextField()  # as Django serializes it
