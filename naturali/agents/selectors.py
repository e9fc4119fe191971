from django.db.models import QuerySet

from naturali.agents.models import Agent, Provider, Tool
from naturali.core.access import access, refer, visible
from naturali.core.actor import Actor, Can


def list_agents(actor: Actor) -> QuerySet[Agent]:
    return visible(Agent, actor).prefetch_related("tool_bindings").order_by("-created_at")


def access_agent_to_run(actor: Actor, agent_id: str) -> Agent:
    """With its project, which says what a turn masks."""
    return access(Agent, actor, agent_id, Can.RUN, related="project")


def refer_to_agent(actor: Actor, agent_id: str, field: str = "agent_id") -> Agent:
    return refer(Agent, actor, agent_id, field=field, code="AGENT_NOT_FOUND", related="project")


def refer_to_tool(actor: Actor, tool_id: str, field: str = "tool_id") -> Tool:
    return refer(Tool, actor, tool_id, field=field, code="TOOL_NOT_FOUND")


def refer_to_provider(actor: Actor, provider_id: str, field: str = "ai_provider_id") -> Provider:
    return refer(Provider, actor, provider_id, field=field, code="AI_PROVIDER_NOT_FOUND")


def default_provider(project_id: str) -> Provider | None:
    """The provider for work that belongs to no agent: judging, arbitration, drafting."""
    return Provider.objects.select_related("secret").filter(project_id=project_id, is_default=True).first()
