from collections.abc import Sequence
from typing import Any

from django.db import models

from naturali.core import clock
from naturali.core.ids import ID_LENGTH
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH
from naturali.projects.models import Project
from naturali.turns.models import Generation, ToolCall
from wiki.cases.shape import Case, read_case
from wiki.engine.spec import RuleSpec, read_stored_rule
from wiki.keys import ORIGIN_LENGTH
from wiki.models.lists import NamedList
from wiki.models.pages import Page, Scoped


class ProceduralRule(Scoped, Page):
    """A page that says when (trigger), do what (action) and how we know (check). It has the page's id."""

    trigger = models.JSONField()
    action = models.TextField()
    check_json = models.JSONField(null=True, blank=True)  # `check` is a method of every model
    mode = models.CharField(max_length=10)
    priority = models.CharField(max_length=10)
    kind = models.CharField(max_length=10)
    tier = models.CharField(max_length=10)
    conflicts_with = models.JSONField(default=list, blank=True)
    compatible_with = models.JSONField(default=list, blank=True)
    review = models.JSONField(null=True, blank=True)

    source = models.CharField(max_length=OWNER_LENGTH, editable=False)  # set once, by the creating service
    fingerprint = models.CharField(max_length=64, db_index=True)  # equal for duplicates
    # A digest of the lines that it was imported from, which later imports may read in another way.
    import_key = models.CharField(max_length=64, blank=True, default="")
    # The same in each project that a file has brought it to: see `wiki.keys.origin_of`.
    origin = models.CharField(max_length=ORIGIN_LENGTH, blank=True, default="", db_default="")
    listed_at = models.DateTimeField(default=clock.now)  # the order of an export, which a file can change
    # It was made from the calls of an end user who has been erased since, so deleting it blanks it.
    may_quote_erased = models.BooleanField(default=False, db_default=False)
    # Which of its own words name such a user. Their cases told an export that, and have gone with them.
    erased_words = models.JSONField(null=True, blank=True)

    # A cache of a semantic trigger's embeddings, so that a process need not embed every rule when it starts.
    vectors = models.BinaryField(null=True, blank=True)
    vectors_key = models.CharField(max_length=64, blank=True)

    warnings: Sequence[str] = ()  # not stored: what the write that returned this rule has to say

    class Meta:
        verbose_name = "rule"
        indexes = [models.Index(fields=["is_global"], condition=models.Q(is_global=True), name="rule_global")]

    def __str__(self) -> str:
        """The name in the audit log, which must not hold what an end user said."""
        if self.end_user:
            return "A rule for one end user"
        return self.title

    @property
    def definition(self) -> dict[str, Any]:
        """The fields as the API shows them, without the cost of validating them again."""
        return {
            "title": self.title,
            "trigger": self.trigger,
            "action": self.action,
            "check": self.check_json,
            "mode": self.mode,
            "priority": self.priority,
            "scope": self.scope.to_json(),
            "kind": self.kind,
            "tier": self.tier,
            "conflicts_with": self.conflicts_with,
            "compatible_with": self.compatible_with,
            "review": self.review,
        }

    @property
    def spec(self) -> RuleSpec:
        """With the names in its lists. Those of a global rule are its own project's, wherever it fires."""
        return NamedList.objects.fill(self.project_id, self.bare_spec)

    @property
    def bare_spec(self) -> RuleSpec:
        """Without the names in its lists, and so without a query."""
        return read_stored_rule(self.definition, id=self.id, version=self.version, source=self.source)

    @property
    def shared_cases(self) -> list["RuleCase"]:
        """Those that whoever can read the rule may see. Other projects can read a global one."""
        return [] if self.is_global else list(self.cases.all())


class RuleCase(models.Model):
    """A call or a reply, and what a person said that the rule should do with it. Edits are tried against it."""

    class Expected(models.TextChoices):
        STOP = "stop"
        ALLOW = "allow"

    class Origin(models.TextChoices):
        APPROVAL = "approval"  # the call was rejected or edited
        FLAG = "flag"  # it was pointed out in a trace
        ANSWER = "answer"  # a yes or no under Not sure?
        WRITTEN = "written"  # through the API
        FILE = "file"

    BY_HAND = (Origin.WRITTEN, Origin.FILE)

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    rule = models.ForeignKey(ProceduralRule, models.CASCADE, related_name="cases")
    expected = models.CharField(max_length=10, choices=Expected, default=Expected.STOP)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.APPROVAL)
    approval_id = models.CharField(max_length=ID_LENGTH, blank=True)
    saved_with = models.CharField(max_length=ID_LENGTH, blank=True)  # the approval or flag that was taught
    generation = models.ForeignKey(Generation, models.SET_NULL, null=True, related_name="+")
    attempt = models.ForeignKey(ToolCall, models.SET_NULL, null=True, related_name="+")
    reason = models.TextField(blank=True)
    # The whole of a case that was written. For one that was taught, the form that a file has held it in.
    written = models.JSONField(null=True)

    # Copies, as a case outlives its turn.
    agent_id = models.CharField(max_length=ID_LENGTH, blank=True)
    occurred_at = models.DateTimeField(default=clock.now)
    tool_name = models.CharField(max_length=NAME_LENGTH)  # empty for a reply
    arguments = models.JSONField(null=True)
    history = models.JSONField(default=list)  # the calls before it: `dataclasses.asdict` of each `PastCall`
    message = models.TextField(blank=True)  # the latest user text
    assistant_text = models.TextField(blank=True)  # what came with the call, or the reply
    parallel_calls = models.PositiveIntegerField(default=1)
    end_user = models.CharField(max_length=OWNER_LENGTH, blank=True)
    tenant = models.CharField(max_length=OWNER_LENGTH, blank=True)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["rule", "approval_id"],
                condition=~models.Q(approval_id=""),
                name="rejection_is_linked_once",
            )
        ]

    @property
    def is_reply(self) -> bool:
        return not self.tool_name

    @property
    def as_written(self) -> Case | None:
        """None if it was taught."""
        return read_case(self.written) if self.origin in self.BY_HAND else None


class RuleSetVersion(models.Model):
    """Changes with every write to a rule, so that each process knows when its compiled rules are stale."""

    GLOBAL = "global"

    key = models.CharField(primary_key=True, max_length=ID_LENGTH)  # a project's id, or `GLOBAL`
    token = models.CharField(max_length=32)  # random: a counter would repeat after a rollback
