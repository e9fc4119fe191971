import builtins
from collections.abc import Callable
from typing import Annotated, Any, Unpack

from naturali.agents import models
from naturali.agents.services.agents import create_agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH
from naturali.plugin_host.ctx.memory import Memory
from naturali.plugin_host.ctx.session import Session
from naturali.plugin_host.errors import PluginError, refusing_with
from naturali.plugin_host.values import Agent, Caller, NewAgent, Project
from wiki.engine.strict import StrictModel
from wiki.kinds.fields import text

Enqueue = Callable[[str, dict[str, Any]], None]


class _AgentFields(StrictModel):
    name: Annotated[str, text(NAME_LENGTH)]
    instructions: Annotated[str, text(100_000)] = ""
    role: Annotated[str, text(NAME_LENGTH)] = ""


class Agents:
    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, /, **fields: Unpack[NewAgent]) -> Agent:
        """An agent of the plugin's own. It names no store, or a job could read any by naming it."""
        actor = self._session.authorize("agents:write")
        with refusing_with(PluginError):
            given = _AgentFields.read(fields).given()
            agent = create_agent(actor=actor, fields=given | {"plugin_id": self._session.manifest.id})
        return _present_agent(agent)

    def list(self) -> builtins.list[Agent]:
        """The agents that the plugin created in this project."""
        agents = visible(models.Agent, self._session.authorize("agents:write")).order_by("name")
        return [_present_agent(agent) for agent in agents.filter(plugin_id=self._session.manifest.id)]


class Jobs:
    def __init__(self, enqueue: Enqueue) -> None:
        self._enqueue = enqueue

    def enqueue(self, name: str, /, **arguments: Any) -> None:
        """Run one of the plugin's jobs soon. It acts as the plugin, whoever the caller is now."""
        self._enqueue(name, arguments)


class Context:
    """What each handler receives. `caller` is None in a job and in an anonymous request."""

    def __init__(self, session: Session, enqueue: Enqueue) -> None:
        self.project = Project(session.project.pk, session.project.name)
        self.caller = _present_caller(session.caller)
        self.memory = Memory(session)
        self.agents = Agents(session)
        self.jobs = Jobs(enqueue)


def _present_caller(actor: Actor | None) -> Caller | None:
    if actor is None:
        return None
    return Caller(actor.id, actor.name, actor.role, actor.is_superadmin)


def _present_agent(agent: models.Agent) -> Agent:
    return Agent(agent.id, agent.name, agent.role or None)
