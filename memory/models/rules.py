from django.db import models
from django.db.models import Q

from memory.models.stores import MemoryStore
from naturali.agents.models import Agent, Provider, Tool
from naturali.core import clock
from naturali.core.models import NAME_LENGTH, EditableModel
from naturali.projects.models import Project
from naturali.turns.models import Generation

_BUILT_IN = Q(agent__isnull=True, tool__isnull=True)


class MemoryRule(EditableModel):
    """Which finished turns feed a store, and through which handler."""

    class Event(models.TextChoices):
        GENERATION_COMPLETED = "agents.generation.completed", "Every completed turn"
        MESSAGE_GENERATED = "conversations.message.generated", "Every reply saved in a conversation"

    id_prefix = "mrule"

    store = models.ForeignKey(MemoryStore, models.CASCADE, related_name="rules")
    on = models.CharField(max_length=40, choices=Event, default=Event.GENERATION_COMPLETED)
    # A flag, so that deleting the last source agent does not widen the rule to every agent.
    reads_all_agents = models.BooleanField(default=True)
    source_agents = models.ManyToManyField(Agent, related_name="+")
    agent = models.ForeignKey(Agent, models.RESTRICT, null=True, related_name="+")
    tool = models.ForeignKey(Tool, models.RESTRICT, null=True, related_name="+")
    action = models.CharField(max_length=NAME_LENGTH, blank=True)
    preset_parameters = models.JSONField(null=True, blank=True)
    prompt = models.TextField(blank=True)
    ai_provider = models.ForeignKey(Provider, models.RESTRICT, null=True, related_name="+")
    model = models.CharField(max_length=NAME_LENGTH, blank=True)
    enabled = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(agent__isnull=True) | Q(tool__isnull=True), name="memory_rule_has_one_handler"
            ),
            models.CheckConstraint(
                condition=Q(tool__isnull=False) | Q(action="", preset_parameters__isnull=True),
                name="memory_rule_tool_fields_need_a_tool",
            ),
            models.CheckConstraint(
                condition=_BUILT_IN | Q(prompt="", ai_provider__isnull=True, model=""),
                name="memory_rule_extractor_fields_need_the_extractor",
            ),
            models.CheckConstraint(
                condition=~_BUILT_IN | Q(on="agents.generation.completed"),
                name="memory_rule_extractor_reads_turns",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.handler_name} → {self.store.name}"

    @property
    def handler_name(self) -> str:
        return str(self.agent or self.tool or "Built-in extractor")

    @property
    def source_agent_ids(self) -> list[str] | None:
        if self.reads_all_agents:
            return None
        return [agent.id for agent in self.source_agents.all()]


class MemoryRuleRun(models.Model):
    """One rule reading one turn. Its facts commit with this row, so they land once."""

    class Status(models.TextChoices):
        PENDING = "pending"
        SUCCEEDED = "succeeded"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    rule = models.ForeignKey(MemoryRule, models.CASCADE, related_name="runs", db_index=False)
    generation = models.ForeignKey(
        Generation, models.CASCADE, related_name="memory_rule_runs", db_index=False
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    candidates = models.PositiveSmallIntegerField(default=0)
    created = models.PositiveSmallIntegerField(default=0)
    superseded = models.PositiveSmallIntegerField(default=0)
    skipped = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=clock.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["rule", "-created_at"], name="memory_rule_run_newest"),
            models.Index(
                fields=["rule", "-created_at"], condition=Q(status="failed"), name="memory_rule_run_failed"
            ),
        ]
        constraints = [models.UniqueConstraint(fields=["generation", "rule"], name="rule_reads_a_turn_once")]
