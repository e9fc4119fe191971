from collections.abc import Collection
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH, EditableModel, ProjectModel
from naturali.masking.models import KeepsValues, index_for_sweep
from naturali.projects.models import Secret

URL_LENGTH = 2000


class Provider(EditableModel):
    class Kind(models.TextChoices):
        OPENAI = "openai", "OpenAI"
        ANTHROPIC = "anthropic", "Anthropic"
        GOOGLE = "google", "Google Gemini"
        XAI = "xai", "xAI"
        GROQ = "groq", "Groq"
        OLLAMA = "ollama", "Ollama"
        CUSTOM = "custom", "Another OpenAI-compatible server"

    BASE_URLS: dict[str, str] = {
        Kind.OPENAI: "https://api.openai.com/v1",
        Kind.ANTHROPIC: "https://api.anthropic.com/v1",
        Kind.GOOGLE: "https://generativelanguage.googleapis.com/v1beta/openai",
        Kind.XAI: "https://api.x.ai/v1",
        Kind.GROQ: "https://api.groq.com/openai/v1",
        Kind.OLLAMA: "http://localhost:11434/v1",
    }
    id_prefix = "aip"

    name = models.CharField(max_length=NAME_LENGTH)
    provider = models.CharField(max_length=20, choices=Kind)
    default_model = models.CharField(max_length=NAME_LENGTH)
    secret = models.ForeignKey(Secret, models.RESTRICT, null=True, related_name="+")
    base_url = models.CharField(max_length=URL_LENGTH, blank=True)
    is_default = models.BooleanField(default=False)  # the project's provider for background work

    class Meta:
        verbose_name = "AI provider"
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="provider_name_is_unique"),
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(is_default=True), name="one_default_provider"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def endpoint(self) -> str:
        return self.base_url or self.BASE_URLS[self.provider]


class Tool(EditableModel):
    class Type(models.TextChoices):
        HTTP = "http", "HTTP"
        CLIENT = "client", "Client"
        MCP = "mcp", "MCP"

    id_prefix = "tool"

    name = models.CharField(
        max_length=64,
        validators=[
            RegexValidator(r"\A[A-Za-z0-9_-]+\Z", "Use only letters, digits, _ and -, as models require.")
        ],
    )
    type = models.CharField(max_length=10, choices=Type, default=Type.HTTP)
    description = models.TextField(blank=True)
    parameters = models.JSONField(null=True, blank=True)
    preset_parameters = models.JSONField(null=True, blank=True)
    execute = models.JSONField(null=True, blank=True)  # {url, method, headers}
    mcp = models.JSONField(null=True, blank=True)  # {url, headers}
    secrets = models.ManyToManyField(Secret, through="ToolSecret", related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="tool_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class ToolSecret(models.Model):
    """Keeps a secret from being deleted while a tool's address or headers name it."""

    tool = models.ForeignKey(Tool, models.CASCADE, related_name="+")
    secret = models.ForeignKey(Secret, models.RESTRICT, related_name="+")

    class Meta:
        verbose_name = "tool"

    def __str__(self) -> str:
        return self.tool.name


class Agent(EditableModel):
    class RuleWriting(models.TextChoices):
        OFF = "off"
        PROPOSE = "propose"
        DIRECT = "direct"

    id_prefix = "agent"

    name = models.CharField(max_length=NAME_LENGTH)
    instructions = models.TextField(blank=True)
    ai_provider = models.ForeignKey(Provider, models.RESTRICT, null=True, related_name="agents")
    model = models.CharField(max_length=NAME_LENGTH, blank=True)
    temperature = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(2)]
    )
    model_parameters = models.JSONField(default=dict, blank=True)
    max_steps = models.PositiveSmallIntegerField(
        default=20, validators=[MinValueValidator(1), MaxValueValidator(200)]
    )
    tools = models.ManyToManyField(Tool, through="ToolBinding", related_name="agents")
    knowledge_config = models.JSONField(null=True, blank=True)
    role = models.CharField(max_length=NAME_LENGTH, blank=True)  # a label that rules can be scoped to
    rule_writing = models.CharField(max_length=10, choices=RuleWriting, default=RuleWriting.PROPOSE)
    plugin_id = models.CharField(max_length=NAME_LENGTH, blank=True)  # the plugin that created it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="agent_name_is_unique")]

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def of_agents(agent_ids: Collection[str]) -> models.Q:
        return models.Q(pk__in=agent_ids)

    @property
    def is_hosted(self) -> bool:
        return self.ai_provider_id is not None

    @property
    def knowledge(self) -> dict[str, Any]:
        return self.knowledge_config or {}


class ToolBinding(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tool_bindings")
    tool = models.ForeignKey(Tool, models.RESTRICT, related_name="+")

    class Meta:
        verbose_name = "agent"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["agent", "tool"], name="tool_is_bound_once")]

    def __str__(self) -> str:
        return self.agent.name


class Conversation(EditableModel, KeepsValues):
    class Status(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"

    id_prefix = "conv"

    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    end_user = models.CharField(max_length=OWNER_LENGTH, blank=True)
    tenant = models.CharField(max_length=OWNER_LENGTH, blank=True)
    external_id = models.CharField(max_length=OWNER_LENGTH, blank=True)  # the caller's own id for it
    is_importing = models.BooleanField(default=False)  # so that an interrupted import can go on
    # Those that have had a turn in it, and those of the limited key that made it. It outlasts the turns and
    # the agents, as the messages do. While it is empty, any agent's key may take the conversation up.
    agent_ids = models.JSONField(default=list, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-created_at"], name="conversation_newest"),
            index_for_sweep("conversation_keeps_values"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "external_id"],
                condition=~models.Q(external_id=""),
                name="conversation_external_id_is_unique",
            )
        ]

    def __str__(self) -> str:
        return self.id

    @staticmethod
    def of_agents(agent_ids: Collection[str]) -> models.Q:
        """`is_open_to`, in SQL. SQLite cannot look into a JSON list, so its text is searched."""
        found = models.Q(agent_ids=[]) if agent_ids else models.Q(pk__in=[])
        for agent_id in agent_ids:
            found |= models.Q(agent_ids__icontains=f'"{agent_id}"')
        return found

    def is_open_to(self, actor: Actor) -> bool:
        return not self.agent_ids or any(map(actor.acts_for, self.agent_ids))


class Message(ProjectModel):
    """What was said in a conversation. Tool calls are kept with their turn."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    id_prefix = "doc"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=10, choices=Role)
    content = models.TextField()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "position"], name="one_message_per_position")
        ]
