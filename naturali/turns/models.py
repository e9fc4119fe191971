from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from typing import Any

from django.db import models

from naturali.agents.models import Agent, Conversation, Message
from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH, PublicModel
from naturali.masking.kinds import default_kinds
from naturali.masking.models import KeepsValues, index_for_sweep
from naturali.projects.models import Project
from naturali.turns.counting.amounts import AMOUNT_LENGTH
from naturali.turns.doors import Door, Traits, traits_of
from naturali.turns.parts import formats
from naturali.turns.parts.reading import Stored

DIGEST_LENGTH = 32


# The condition of a partial index, which a query must repeat to use it.
NOT_LIVE = reduce(or_, (models.Q(door=door.value) for door in Door if not door.traits.is_live))

REPLY_STOPPED = "reply_stopped"  # the finish reason of a turn in which no reply passed the rules
ERASED = "erased"  # and of one that an erasure ended


class Generation(PublicModel, KeepsValues):
    """One turn. Its steps are its trace."""

    class Status(models.TextChoices):
        IN_PROGRESS = "in_progress"
        REQUIRES_ACTION = "requires_action"
        COMPLETED = "completed"
        FAILED = "failed"

    id_prefix = "gen"
    OPEN = [Status.IN_PROGRESS, Status.REQUIRES_ACTION]

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=ID_LENGTH, unique=True)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="generations", db_index=False)
    agent_name = models.CharField(max_length=NAME_LENGTH)  # as it was, and after the agent is deleted
    door = models.CharField(max_length=10, choices=Door)
    source = models.CharField(max_length=20, blank=True)  # what started it, if not a caller: "memory_rule", …
    initiator = models.ForeignKey("self", models.SET_NULL, null=True, related_name="followers")
    status = models.CharField(max_length=20, choices=Status, default=Status.IN_PROGRESS)
    error = models.TextField(blank=True)
    # An open turn that shows no life by this time is failed by the sweep.
    expires_at = models.DateTimeField(null=True)
    claimed = models.BooleanField(default=False)  # a worker has begun it, so no other may
    idempotency_key = models.CharField(max_length=OWNER_LENGTH, blank=True)
    request_hash = models.CharField(max_length=64, blank=True)
    # While it is open: the request that gets the same calls again, should the reply be lost.
    repeat_key = models.CharField(max_length=64, blank=True)

    conversation = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="generations")
    reply_message = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="generation")
    end_user = models.CharField(max_length=OWNER_LENGTH, blank=True)
    tenant = models.CharField(max_length=OWNER_LENGTH, blank=True)
    # Its place among the turns of one chat: see `naturali.turns.threads`. The one before may have been deleted.
    previous = models.ForeignKey(
        "self", models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    number = models.PositiveIntegerField(default=0)  # from 1; 0 if it is not known
    thread_key = models.CharField(max_length=DIGEST_LENGTH, blank=True)

    user_text = models.TextField(blank=True)  # the latest user message, which rules and recall read
    input_text = models.TextField(blank=True)  # what the user said since the last reply; may be empty
    input_index = models.PositiveIntegerField(default=0)  # where `user_text` stands in the conversation
    output_text = models.TextField(blank=True)
    output_index = models.PositiveIntegerField(default=0)  # where the reply stands in the conversation
    gap = models.CharField(max_length=10, blank=True)  # what its record lacks: see `naturali.turns.gaps`
    finish_reason = models.CharField(max_length=40, blank=True)
    model = models.CharField(max_length=NAME_LENGTH, blank=True)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    events = models.JSONField(default=list)
    metadata = models.JSONField(null=True)
    extraction = models.JSONField(null=True)  # what memory rules wrote, keyed by rule id
    trace_context = models.JSONField(null=True)  # if it is exported: see `naturali.telemetry.spans`
    masked_kinds = models.JSONField(default=default_kinds)  # its project's, when it began

    occurred_at = models.DateTimeField(default=clock.now)  # an import keeps its own time
    completed_at = models.DateTimeField(null=True)
    # When it was stored, or its status last changed. Set within the transaction: see `naturali.turns.changes`.
    changed_at = models.DateTimeField(default=clock.now)
    erased_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-occurred_at"], name="generation_newest"),
            models.Index(fields=["project", "status", "-occurred_at"], name="generation_by_status"),
            models.Index(fields=["project", "-changed_at"], name="generation_by_change"),
            models.Index(  # the last three, so that summing tokens reads no row
                fields=["agent", "-occurred_at", "door", "input_tokens", "output_tokens"],
                name="generation_by_agent",
            ),
            models.Index(fields=["project", "end_user", "-occurred_at"], name="generation_by_end_user"),
            models.Index(fields=["project", "-occurred_at"], condition=NOT_LIVE, name="generation_not_live"),
            models.Index(
                fields=["expires_at"], condition=models.Q(expires_at__isnull=False), name="generation_open"
            ),
            models.Index(fields=["repeat_key"], name="generation_by_repeat_key"),
            models.Index(
                fields=["thread_key", "created_at"],
                condition=models.Q(thread_key__gt=""),
                name="generation_by_thread",
            ),
            index_for_sweep("generation_keeps_values"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="idempotency_key_is_unique",
            )
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def door_traits(self) -> Traits:
        return traits_of(self.door)

    @property
    def is_live(self) -> bool:
        return self.door_traits.is_live

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def duration_ms(self) -> int | None:
        if self.completed_at is None:
            return None
        return round((self.completed_at - self.created_at).total_seconds() * 1000)


def _pointer_to_part() -> "models.ForeignKey[Part | None]":
    """Null for an empty value. The database refuses to delete a part that is pointed at."""
    return models.ForeignKey("turns.Part", models.DO_NOTHING, null=True, related_name="+", db_index=False)


def _pointer_indexes(model: str, *fields: str) -> list[models.Index]:
    """To find what points at a part. They leave out the many nulls."""
    return [
        models.Index(
            fields=[field], condition=models.Q(**{f"{field}__isnull": False}), name=f"{model}_{field}"
        )
        for field in fields
    ]


class Part(models.Model):
    """A piece of text, or two parts joined. The turns of one owner share it: see `naturali.turns.parts`."""

    id = models.UUIDField(primary_key=True)  # a digest of the owner and the content, or random after erasing
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    text = models.TextField(blank=True)
    left = _pointer_to_part()
    right = _pointer_to_part()

    class Meta:
        indexes = _pointer_indexes("part", "left", "right")


class Transcript(models.Model):
    """What a turn was given and what it added. Each value is read from its parts when it is first asked for."""

    SENT = ("sent_items", "sent_entries", "client_history")
    VALUES = ("input", "output", "instructions", "context", "tool_names", "prior_calls", *SENT)
    # These are masked when they are assigned, or are only names. Every other value is masked as it is written.
    READY_TO_STORE = ("input", "prior_calls", "tool_names")

    # No cascade, which would leave its parts behind: `delete_turns` deletes both.
    generation = models.OneToOneField(
        Generation, models.DO_NOTHING, primary_key=True, related_name="transcript"
    )
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    input_count = models.PositiveIntegerField(default=0)  # so that placing a call or a reply reads no history
    builtin_tools = models.JSONField(default=list)  # the names of those that stages offered

    input = Stored(formats.LINES)  # OpenAI chat messages: the system prompt, history and new input
    output = Stored(formats.LINES)  # the messages that the turn added
    instructions = Stored(formats.TEXT)  # what stages added to the system prompt
    context = Stored(formats.TEXT)  # the reference text that stages recalled
    tool_names = Stored(formats.NAMES)  # the tools on offer
    prior_calls = Stored(formats.LINES)  # calls in the supplied history that we have no rows for
    # The record of what the provider has been sent in this chat: see `naturali.turns.upstream`.
    sent_items = Stored(formats.LINES)
    sent_entries = Stored(formats.LINES)
    client_history = Stored(formats.LINES)

    input_part = _pointer_to_part()
    output_part = _pointer_to_part()
    instructions_part = _pointer_to_part()
    context_part = _pointer_to_part()
    tool_names_part = _pointer_to_part()
    prior_calls_part = _pointer_to_part()
    sent_items_part = _pointer_to_part()
    sent_entries_part = _pointer_to_part()
    client_history_part = _pointer_to_part()

    class Meta:
        indexes = _pointer_indexes(
            "transcript",
            "input_part",
            "output_part",
            "instructions_part",
            "context_part",
            "tool_names_part",
            "prior_calls_part",
            "sent_items_part",
            "sent_entries_part",
            "client_history_part",
        )


class AnswerKey(models.Model):
    """Something by which a later request names an answer: its id, one of its items, or the history up to it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    generation = models.ForeignKey(Generation, models.CASCADE, related_name="+")
    key = models.BigIntegerField()  # a digest of it
    place = models.JSONField(
        null=True
    )  # how far the turn's record went, if the provider may keep the history

    class Meta:
        indexes = [models.Index(fields=["key"], name="answer_by_key")]


class Step(models.Model):
    """One entry of a trace. Steps are ordered by id."""

    VALUES = ("parameters", "input")

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    generation = models.ForeignKey(Generation, models.CASCADE, related_name="steps")
    kind = models.CharField(max_length=40)  # "<app>.<name>", shown by templates/<app>/steps/<name>.html
    title = models.CharField(max_length=NAME_LENGTH)  # never an end user's words: it outlives erasing
    failed = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=clock.now)
    duration_ms = models.PositiveIntegerField(default=0)
    data = models.JSONField(default=dict)

    # Only a model call has these.
    parameters = Stored(formats.OBJECT)  # the request without its messages: the model, the tools, …
    input = Stored(formats.LINES)  # the prompt: see `naturali.turns.driving.prompts`
    parameters_part = _pointer_to_part()
    input_part = _pointer_to_part()

    class Meta:
        ordering = ["id"]
        indexes = _pointer_indexes("step", "parameters_part", "input_part")

    @property
    def template_name(self) -> str:
        app, _, name = self.kind.partition(".")
        return f"{app}/steps/{name}.html"


class Decision(models.TextChoices):
    ALLOW = "allow", "Allowed"
    BLOCK = "block", "Blocked"
    HOLD = "pending_approval", "Held for approval"
    HANDLED = "handled", "Answered by Naturali"  # a built-in tool ran, or the call was already released
    UNGATED = "ungated", "Made without asking"  # reported afterwards, or imported


class Outcome(models.TextChoices):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"  # it may have taken effect: it timed out, or nobody has said how it went


def is_ok(outcome: str) -> bool | None:
    """None while there is no outcome, and for an unknown one."""
    known: dict[str, bool] = {Outcome.SUCCEEDED: True, Outcome.FAILED: False}
    return known.get(outcome)


class ToolCall(models.Model):
    """One attempt to call a tool, whether or not it was let through."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    generation = models.ForeignKey(Generation, models.CASCADE, related_name="calls")
    position = models.PositiveIntegerField()  # within the turn
    call_id = models.CharField(max_length=OWNER_LENGTH)  # the model's; it may repeat
    name = models.CharField(max_length=NAME_LENGTH)
    arguments = models.JSONField(null=True)  # as attempted: an object, or the text that was not one
    edited_arguments = models.JSONField(null=True)  # what ran instead, after a reviewer's edit

    assistant_text = models.TextField(blank=True)
    text_withheld = models.BooleanField(default=False)  # the user never got `assistant_text`
    parallel_calls = models.PositiveIntegerField(default=1)
    batch = models.PositiveIntegerField()  # the position of the first call of its message
    message_index = models.PositiveIntegerField()  # where that message stands in the conversation

    decision = models.CharField(max_length=20, choices=Decision)
    reason = models.TextField(blank=True)
    approval_id = models.CharField(max_length=ID_LENGTH, blank=True)
    made = models.BooleanField(default=False)  # let through, reported afterwards, or released after a hold
    is_limited = models.BooleanField(default=False)  # a rule counted such calls before this one was decided

    result = models.JSONField(null=True)  # parsed as JSON where possible
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)  # empty until there is a result
    # The position of the first call of this turn that can have seen the result.
    settled_from = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField(default=clock.now)
    finished_at = models.DateTimeField(null=True)

    find_result: Callable[[int], Any] | None = None  # by its id: see `naturali.turns.calls`

    class Meta:
        ordering = ["position"]
        indexes = [
            models.Index(fields=["project", "call_id"], name="call_by_id"),
            models.Index(
                fields=["project", "created_at"],
                condition=models.Q(made=True, outcome__in=["", "unknown"]),
                name="call_in_doubt",
            ),
        ]

    def refresh_from_db(
        self, using: str | None = None, fields: Iterable[str] | None = None, from_queryset: Any = None
    ) -> None:
        """Django calls this for a deferred field."""
        if self.find_result and fields == ["result"] and "result" in self.get_deferred_fields():
            self.result = self.find_result(self.pk)
        else:
            self.find_result = None
            super().refresh_from_db(using, fields, from_queryset)

    @property
    def ok(self) -> bool | None:
        return is_ok(self.outcome)

    @property
    def final_arguments(self) -> Any:
        return self.arguments if self.edited_arguments is None else self.edited_arguments


class CountedCall(models.Model):
    """A call that was made, as limits count it. It outlives its trace, and holds digests in place of text."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    attempt = models.OneToOneField(ToolCall, models.SET_NULL, null=True, related_name="+")
    generation_id = models.CharField(max_length=ID_LENGTH)
    conversation_id = models.CharField(max_length=ID_LENGTH, blank=True)
    tool = models.CharField(max_length=DIGEST_LENGTH)  # of the tool within the tenant
    end_user = models.CharField(max_length=DIGEST_LENGTH, blank=True)
    is_live = models.BooleanField()
    failed = models.BooleanField(default=False)
    made_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["tool", "made_at"], name="counted_by_tool"),
            models.Index(fields=["end_user", "tool"], name="counted_by_end_user"),
            models.Index(fields=["conversation_id", "tool"], name="counted_by_conversation"),
        ]


class CountedArgument(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    call = models.ForeignKey(CountedCall, models.CASCADE, related_name="arguments")
    name = models.CharField(max_length=DIGEST_LENGTH)
    value = models.CharField(max_length=DIGEST_LENGTH, db_index=True)  # of the tool, the name and the value
    amount = models.CharField(max_length=AMOUNT_LENGTH, blank=True)  # for budgets; as text, it stays exact


class CountLock(models.Model):
    """One row for each tool within a tenant. Whoever writes it may count that tool's calls and add one."""

    tool = models.CharField(primary_key=True, max_length=DIGEST_LENGTH)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    taken_at = models.DateTimeField(default=clock.now)


class GateTally(models.Model):
    """All projects' decisions of one kind that took about as long: see `naturali.turns.gate_counts`."""

    door = models.CharField(max_length=10)
    decision = models.CharField(max_length=20)
    at_most_ms = models.PositiveIntegerField()
    count = models.PositiveBigIntegerField(default=0)
    microseconds = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["door", "decision", "at_most_ms"], name="one_tally_a_bucket")
        ]


class SeenTool(models.Model):
    """A tool as one agent last offered it, so that rules can name it and read its arguments by their types."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+", db_index=False)
    name = models.CharField(max_length=NAME_LENGTH)
    description = models.TextField(blank=True)
    parameters = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="tool_is_seen_once")]
