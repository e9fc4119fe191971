from datetime import timedelta
from typing import Any, NotRequired, Self, TypedDict

from django.db import models
from django.db.models.functions import Cast, Length
from django.db.models.lookups import GreaterThanOrEqual, LessThan

from naturali.agents.models import Agent, Conversation, Tool
from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH, ProjectModel
from naturali.projects.models import Project, User
from naturali.turns.models import Generation, Outcome, ToolCall

CALL_LIFETIME = timedelta(hours=24)  # unless its rule says otherwise
SHORTEST_TIME_TO_RUN = timedelta(hours=1)
PROPOSAL_LIFETIME = timedelta(days=30)  # no customer waits for one, and it must outlast a holiday
REASON_LENGTH = 4000
NOTE_LENGTH = 2000
REPLY_LENGTH = 20_000  # of one that a reviewer rewrites
CONTINUATION = "approval"  # the `source` of a hosted turn that a decision starts
STOP_ASKING = "stop_asking"  # the `proposal_source` of a proposal that a rule hold fewer calls
ANSWERS = "answers"  # and of one that gathers a reviewer's answers to a rule's questions


class Origin(models.TextChoices):
    TOOL_CALL = "tool_call", "Held action"
    RULE_PROPOSAL = "rule_proposal", "Proposed rule"


class Status(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


# Nearly all approved calls are plain: unedited, and held by few enough rules for an entry of PostgreSQL's index.
_APPROVED_CALL = models.Q(status=Status.APPROVED.value, origin=Origin.TOOL_CALL.value)
_RULES_LENGTH = Length(Cast("rule_ids", models.TextField()))
PLAINLY_APPROVED = _APPROVED_CALL & models.Q(LessThan(_RULES_LENGTH, 1000), edited_arguments__isnull=True)
# Given a range, PostgreSQL expects few rows. Given only its start, it expects a third of them.
OTHERWISE_APPROVED = _APPROVED_CALL & (
    models.Q(GreaterThanOrEqual(_RULES_LENGTH, 1000), LessThan(_RULES_LENGTH, 2**30))
    | models.Q(edited_arguments__isnull=False)
)


class SignOff(TypedDict):
    """One approval of the arguments as they stand."""

    by: str
    name: str
    kind: str  # of the actor
    account_key_id: NotRequired[str]  # if a person gave it through one
    role: str
    at: str
    edited: bool  # these arguments are theirs
    reason: str


class Note(TypedDict):
    """For the next reviewer. The agent is not told it."""

    by: str
    name: str
    at: str
    text: str


class ApprovalQuerySet(models.QuerySet["Approval"]):
    def waiting(self) -> Self:
        """Pending and in time. The sweep that records expiry may lag behind the clock."""
        return self.filter(status=Status.PENDING, expires_at__gt=clock.now())

    def releasable(self) -> Self:
        """Approved, not yet run."""
        unspent = self.filter(origin=Origin.TOOL_CALL, status=Status.APPROVED, released_at=None, outcome="")
        return unspent.filter(expires_at__gt=clock.now())

    def corrections(self) -> Self:
        """The held calls that a person rejected or edited."""
        corrected = models.Q(status=Status.REJECTED) | models.Q(edited_arguments__isnull=False)
        calls = self.filter(corrected, origin=Origin.TOOL_CALL, erased_at=None)
        return calls.exclude(status=Status.CANCELLED)

    def objections(self) -> Self:
        """The held calls that were rejected, edited or cancelled."""
        refused = models.Q(status__in=[Status.REJECTED, Status.CANCELLED])
        return self.filter(refused | models.Q(edited_arguments__isnull=False), origin=Origin.TOOL_CALL)


class Teachable(ProjectModel):
    """What a person may save as a rule."""

    saved_rule_id = models.CharField(max_length=ID_LENGTH, blank=True)
    # The version of the rule that Save as rule or Strengthen made, which is what undoing takes back.
    saved_version = models.PositiveIntegerField(null=True)
    model_asked_at = models.DateTimeField(null=True)
    # Its candidates: trigger, check and mode. Null until it answers.
    model_rules = models.JSONField(null=True)

    class Meta:
        abstract = True


class Approval(Teachable):
    """A frozen tool call, or a proposed rule, that waits for a person. It outlives its turn's trace."""

    id_prefix = "apr"

    origin = models.CharField(max_length=20, choices=Origin)
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    reasoning = models.TextField(blank=True)  # why the call stopped, or why the rule is proposed
    rule_ids = models.JSONField(default=list)  # the rules that held the call, or the one to be changed
    dedup_key = models.CharField(max_length=64)
    # Also means this item: the key of its edited arguments, or of what its proposed rule says.
    alias_key = models.CharField(max_length=64, blank=True)
    previous_item = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField()
    erased_at = models.DateTimeField(null=True)

    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")
    requested_by = models.CharField(max_length=NAME_LENGTH)  # the name of the agent, person or job
    generation = models.ForeignKey(Generation, models.SET_NULL, null=True, related_name="approvals")
    conversation = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="+")
    end_user = models.CharField(max_length=OWNER_LENGTH, blank=True)
    tenant = models.CharField(max_length=OWNER_LENGTH, blank=True)
    metadata = models.JSONField(null=True)

    # A held call.
    attempt = models.ForeignKey(ToolCall, models.SET_NULL, null=True, related_name="+")
    tool_call_id = models.CharField(max_length=OWNER_LENGTH, blank=True)
    tool = models.ForeignKey(Tool, models.SET_NULL, null=True, related_name="+")
    tool_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    tool_schema = models.JSONField(null=True)  # as it was: another agent may offer a tool of this name
    arguments = models.JSONField(null=True)  # an object, or the text that was not one
    edited_arguments = models.JSONField(null=True)
    check_evidence = models.TextField(blank=True)  # `reasoning` without the rules' own words
    was_overtaken = models.BooleanField(default=False)  # it expired because the rules let a retry through

    # Its review.
    # By rule id, the `review` of each holding rule that asks for more than any one reviewer.
    reviews = models.JSONField(default=dict, db_default={})
    sign_offs = models.JSONField(default=list, db_default=[])  # each a `SignOff`, since the last edit
    pending_arguments = models.JSONField(null=True)  # an edit that has yet to get its other approvals
    edited_by_name = models.CharField(max_length=NAME_LENGTH, blank=True, db_default="")
    notes = models.JSONField(default=list, db_default=[])  # each a `Note`
    reminded_at = models.DateTimeField(null=True)

    # A proposed rule.
    proposed_rule = models.JSONField(null=True)  # rule fields; for a change, only those that change
    edited_rule = models.JSONField(null=True)  # the fields that whoever accepted it changed, or that followed
    proposal_source = models.CharField(max_length=64, blank=True)  # the `source` that the rule will have
    heard_words = models.TextField(blank=True)  # what an agent asked to remember, which may be a customer's
    evidence = models.ManyToManyField("self", symmetrical=False, related_name="proposals")

    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.CharField(max_length=ID_LENGTH, blank=True)
    resolved_by_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    resolution_reason = models.TextField(blank=True)
    told_at = models.DateTimeField(null=True)  # when the agent heard how it ended

    released_at = models.DateTimeField(null=True)
    release_key = models.CharField(max_length=OWNER_LENGTH, blank=True)
    released_to = models.ForeignKey(ToolCall, models.SET_NULL, null=True, related_name="+")
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    result = models.JSONField(null=True)

    objects = ApprovalQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "status", "created_at"], name="approval_queue"),
            models.Index(fields=["project", "dedup_key", "-created_at"], name="approval_by_key"),
            models.Index(fields=["project", "alias_key"], name="approval_by_alias_key"),
            models.Index(fields=["project", "end_user", "-resolved_at"], name="approval_by_customer"),
            models.Index(  # partial, or SQLite would read all of it to list the tools that wait
                fields=["project", "tool_name", "-resolved_at"],
                condition=models.Q(resolved_at__isnull=False),
                name="approval_by_tool",
            ),
            models.Index(fields=["project", "-resolved_at"], name="approval_history"),
            models.Index(fields=["status", "outcome", "expires_at"], name="approval_unfinished"),
            models.Index(  # with every column of its condition, or SQLite would read the rows
                fields=["project", "status", "origin", "created_at", "rule_ids", "edited_arguments"],
                condition=PLAINLY_APPROVED,
                name="approval_plainly_approved",
            ),
            models.Index(
                fields=["project", "status", "origin", "created_at"],
                condition=OTHERWISE_APPROVED,
                name="approval_otherwise_approved",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "dedup_key"],
                condition=models.Q(status="pending"),
                name="one_pending_item_per_key",
            ),
            models.CheckConstraint(
                condition=models.Q(released_at=None) | models.Q(status="approved"),
                name="only_approved_is_released",
            ),
        ]

    def __str__(self) -> str:
        return self.tool_name or "Proposed rule"

    @property
    def is_proposal(self) -> bool:
        return self.origin == Origin.RULE_PROPOSAL

    @property
    def changed_rule_id(self) -> str:
        """For a proposal, the rule that it would change; empty if it would add one."""
        if self.is_proposal and self.rule_ids:
            return str(self.rule_ids[0])
        return ""

    @property
    def readable_arguments(self) -> dict[str, Any]:
        """None at all, if what the agent wrote was not a JSON object."""
        return self.arguments if isinstance(self.arguments, dict) else {}

    @property
    def final_arguments(self) -> Any:
        if self.edited_arguments is None:
            return self.arguments
        return self.edited_arguments

    @property
    def reviewed_arguments(self) -> Any:
        """While it waits, what an approval is of: the latest edit, else the agent's own."""
        if self.status == Status.PENDING and self.pending_arguments is not None:
            return self.pending_arguments
        return self.final_arguments

    @property
    def final_rule(self) -> dict[str, Any]:
        return {**(self.proposed_rule or {}), **(self.edited_rule or {})}

    @property
    def was_edited(self) -> bool:
        return self.edited_arguments is not None or self.edited_rule is not None

    @property
    def was_approved_jointly(self) -> bool:
        return self.status == Status.APPROVED and len(self.sign_offs) > 1

    @property
    def is_correction(self) -> bool:
        corrected = self.status == Status.REJECTED or self.edited_arguments is not None
        stands = self.status != Status.CANCELLED and self.erased_at is None
        return corrected and stands and not self.is_proposal

    @property
    def is_objection(self) -> bool:
        refused = self.status in (Status.REJECTED, Status.CANCELLED)
        return (refused or self.edited_arguments is not None) and not self.is_proposal

    @property
    def stops_asking(self) -> bool:
        return self.proposal_source == STOP_ASKING

    @property
    def gathers_answers(self) -> bool:
        return self.proposal_source == ANSWERS

    @property
    def awaits_release(self) -> bool:
        unspent = self.released_at is None and not self.outcome
        return self.status == Status.APPROVED and unspent and not self.is_proposal

    @property
    def is_open(self) -> bool:
        """Undecided, or approved and not yet run."""
        return self.status == Status.PENDING or self.awaits_release

    @property
    def can_be_cancelled(self) -> bool:
        return self.is_open and not self.is_overdue

    @property
    def is_overdue(self) -> bool:
        """Its time is up, and that has yet to be recorded."""
        return self.is_open and self.expires_at <= clock.now()


class Presence(models.Model):
    """The card that a reviewer last had on screen."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    approval = models.ForeignKey(Approval, models.CASCADE, related_name="+")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_open_card_per_person")]


class Flag(Teachable):
    """A person's objection to a call or to the reply in a trace. It goes with the trace."""

    id_prefix = "flag"

    attempt = models.ForeignKey(ToolCall, models.CASCADE, null=True, related_name="+")
    reply_of = models.ForeignKey(Generation, models.CASCADE, null=True, related_name="+")
    reason = models.TextField(blank=True)
    corrected_reply = models.TextField(blank=True, db_default="")  # what should have been said
    flagged_by = models.CharField(max_length=ID_LENGTH)
    flagged_by_name = models.CharField(max_length=NAME_LENGTH)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(attempt=None) ^ models.Q(reply_of=None),
                name="flag_is_on_a_call_or_a_reply",
            )
        ]

    def __str__(self) -> str:
        return self.attempt.name if self.attempt else "Reply"

    @property
    def turn(self) -> Generation:
        turn = self.attempt.generation if self.attempt else self.reply_of
        assert turn is not None
        return turn


def has_customer(row: Generation | Approval) -> bool:
    """Whether anything tells its customer from the others."""
    return bool(row.conversation_id or row.end_user)
