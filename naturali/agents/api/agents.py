from typing import Any

from django.db.models import QuerySet

from naturali.agents.models import Agent
from naturali.agents.selectors import list_agents
from naturali.agents.serializers.agents import AgentSerializer
from naturali.agents.services import agents
from naturali.api.views import CrudApi
from naturali.core.access import access


class AgentApi(CrudApi):
    noun = "agent"
    serializer_class = AgentSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Agent]:
        return list_agents(self.actor)

    def find(self, id: str) -> Agent:
        return access(Agent, self.actor, id)

    def add(self, fields: dict[str, Any]) -> Agent:
        return agents.create_agent(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Agent:
        return agents.update_agent(actor=self.actor, agent_id=id, fields=fields)

    def remove(self, id: str) -> None:
        agents.delete_agent(actor=self.actor, agent_id=id)
