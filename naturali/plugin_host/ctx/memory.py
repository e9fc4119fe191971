"""`ctx.memory`."""

from typing import Annotated, Literal, Unpack, overload

from pydantic import Field

from approvals.models import Approval
from naturali.core.errors import Forbidden
from naturali.plugin_host.ctx.rules import Rules, find_agent, read_name
from naturali.plugin_host.ctx.search import MAX_LIMIT, search_holdings
from naturali.plugin_host.ctx.session import Session
from naturali.plugin_host.errors import PluginMemoryError, refusing_with
from naturali.plugin_host.files import list_files, read_file
from naturali.plugin_host.holdings import Holdings
from naturali.plugin_host.values import Hit, MemoryFile, Overview, Proposal, SearchOptions
from wiki.engine.strict import StrictModel, read_value
from wiki.kinds.fields import refused_as, text
from wiki.models import Page

FileScope = Literal["agent", "project"]
DEFAULT_LIMIT = 10
MAX_QUERY_LENGTH = 500
_Query = Annotated[str, text(MAX_QUERY_LENGTH)]
_Limit = Annotated[
    int, Field(ge=1, le=MAX_LIMIT), refused_as(f"must be a whole number from 1 to {MAX_LIMIT}.")
]


class _SearchFields(StrictModel):
    limit: _Limit = DEFAULT_LIMIT


class Memory:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.rules = Rules(session)

    def search(self, query: str, **options: Unpack[SearchOptions]) -> list[Hit]:
        """Rules, then notes, then facts: up to `limit` of each."""
        actor = self._session.authorize("memory:read")
        with refusing_with(PluginMemoryError):
            query = read_value(_Query, query, "query")
            limit = _SearchFields.read(options).limit
            return search_holdings(actor, self._session.holdings(), query, limit)

    def overview(self) -> Overview:
        seen = self._session.holdings()
        return Overview(
            agents=seen.agents.count(),
            rules=seen.rules.filter(status=Page.Status.ACTIVE).count(),
            notes=seen.notes.count(),
            facts=seen.facts.count(),
            pending_proposals=[_present(item) for item in seen.proposals.select_related("agent")],
        )

    @overload
    def show(self, scope: FileScope, target: str) -> list[str]: ...

    @overload
    def show(self, scope: FileScope, target: str, name: str) -> MemoryFile: ...

    def show(self, scope: FileScope, target: str, name: str | None = None) -> list[str] | MemoryFile:
        """The names of an agent's or a project's memory files or, with `name`, that file."""
        seen = self._session.holdings()
        with refusing_with(PluginMemoryError):
            scope = read_value(FileScope, scope, "scope")
            target = read_name(target, "target")
            if scope == "agent":
                holdings = seen.of_agent(find_agent(self._session, seen, target))
            else:
                holdings = self._of_project(target)
            if name is None:
                return list_files(holdings)
            return read_file(holdings, read_name(name, "name"))

    def _of_project(self, name: str) -> Holdings:
        if self._session.is_job:
            raise Forbidden("A job reads only the memory of the agents that its plugin created.")
        return self._session.in_project(name).holdings().of_project()


def _present(item: Approval) -> Proposal:
    """A proposed change may leave the action alone, and then its reason has to speak for it."""
    proposed = item.proposed_rule or {}
    agent_name = item.agent.name if item.agent else None
    return Proposal(item.id, proposed.get("action") or item.reasoning, agent_name, item.created_at)
