from django.db.models import QuerySet

from naturali.agents.models import Agent, Provider, Tool
from naturali.core import sql
from naturali.core.access import describe_missing, refer, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid, NotFound
from naturali.projects.models import Project, Secret


def list_agents(actor: Actor) -> QuerySet[Agent]:
    return visible(Agent, actor).prefetch_related("tool_bindings").order_by("-created_at")


def access_agent_to_run(actor: Actor, agent_id: str) -> Agent:
    actor.require(Can.RUN)
    if agent := _find_agent(actor, agent_id):
        return agent
    raise NotFound(describe_missing(actor, "agent", agent_id))


def provider_with_key(agent: Agent) -> Provider | None:
    """Of an agent that is about to call it."""
    statement = f"""
        SELECT {sql.columns(Provider, "provider")}, {sql.columns(Secret, "secret")}
        FROM agents_provider AS provider LEFT JOIN projects_secret AS secret ON secret.id = provider.secret_id
        WHERE provider.project_id = %s AND provider.id = %s
    """
    values = sql.joined(statement, [agent.project_id, agent.ai_provider_id])
    if provider := sql.take(Provider, values):
        provider.secret = sql.take(Secret, values)
    return provider


def refer_to_agent(actor: Actor, agent_id: str, field: str = "agent_id") -> Agent:
    if agent := _find_agent(actor, agent_id):
        return agent
    raise Invalid(describe_missing(actor, "agent", agent_id), code="AGENT_NOT_FOUND", field=field)


def _find_agent(actor: Actor, agent_id: str) -> Agent | None:
    """With its project, which says what a turn masks."""
    statement = f"""
        SELECT {sql.columns(Agent, "agent")}, {sql.columns(Project, "project")}
        FROM agents_agent AS agent JOIN projects_project AS project ON project.id = agent.project_id
        WHERE agent.project_id = %s AND agent.id = %s
    """
    values = sql.joined(statement, [actor.project_id, agent_id])
    agent, project = sql.take(Agent, values), sql.take(Project, values)
    if agent is None or project is None or not actor.acts_for(agent.id):
        return None
    agent.project = project
    return agent


def refer_to_tool(actor: Actor, tool_id: str, field: str = "tool_id") -> Tool:
    return refer(Tool, actor, tool_id, field=field, code="TOOL_NOT_FOUND")


def refer_to_provider(actor: Actor, provider_id: str, field: str = "ai_provider_id") -> Provider:
    return refer(Provider, actor, provider_id, field=field, code="AI_PROVIDER_NOT_FOUND")


def default_provider(project_id: str) -> Provider | None:
    """The provider for work that belongs to no agent: judging, arbitration, drafting."""
    return Provider.objects.select_related("secret").filter(project_id=project_id, is_default=True).first()


def judge_sample_rate(project_id: str) -> sql.LookUp:
    """None if the project has no default provider to judge with."""
    statement = """
        SELECT project.judge_sample_rate
        FROM agents_provider AS provider JOIN projects_project AS project ON project.id = provider.project_id
        WHERE provider.project_id = %s AND provider.is_default LIMIT 1
    """
    return sql.LookUp(statement, (project_id,))
