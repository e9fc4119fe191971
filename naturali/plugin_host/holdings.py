"""A share of a project's memory: all of it, one scope's, or what a plugin's job may see."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from django.db.models import Q, QuerySet

from approvals.models import Approval, Origin
from approvals.selectors import list_approvals
from memory.models import Memory
from memory.search.dialect import dialect
from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.plugin_host.manifest import Manifest
from wiki.engine.spec import Scope
from wiki.models import Page, ProceduralRule
from wiki.selectors.rules import visible_rules


@dataclass(frozen=True, slots=True)
class Holdings:
    agents: QuerySet[Agent]
    rules: QuerySet[ProceduralRule]  # inactive ones too
    notes: QuerySet[Page]  # documents too
    facts: QuerySet[Memory]  # none that is private to a conversation: it would pass for everybody's
    proposals: QuerySet[Approval]

    @classmethod
    def seen_by(cls, actor: Actor) -> Self:
        return cls(
            visible(Agent, actor).order_by("name"),
            visible_rules(actor).exclude(status=Page.Status.SUPERSEDED).order_by("created_at", "pk"),
            visible(Page, actor).filter(status=Page.Status.ACTIVE).exclude(type=Page.Type.RULE),
            visible(Memory, actor).filter(invalidated_at=None, private_to=""),
            list_approvals(actor).filter(origin=Origin.RULE_PROPOSAL).waiting(),
        )

    def made_by(self, plugin: Manifest) -> Self:
        """Its own rules, and the memory of the agents that it created."""
        agents = self.agents.filter(plugin_id=plugin.id)
        return replace(
            self,
            agents=agents,
            rules=self.rules.filter(source=plugin.source),
            notes=self.notes.filter(space__agent_id__in=agents.values("pk")),
            facts=self._facts_of(agents),
            proposals=self.proposals.filter(agent__in=agents),
        )

    def of_agent(self, agent: Agent) -> Self:
        notes = self.notes.filter(space__agent_id=agent.pk)
        return replace(self, rules=self.rules_on(Scope(agent.pk)), notes=notes, facts=self._facts_of([agent]))

    def of_project(self) -> Self:
        notes = self.notes.filter(space__agent_id="", space__role="")
        return replace(self, rules=self.rules_on(Scope()), notes=notes)

    def rules_on(self, scope: Scope) -> QuerySet[ProceduralRule]:
        """The rules written for this scope, without the wider ones that also reach it."""
        if scope.agent_id:
            return self.rules.filter(agent_id=scope.agent_id)
        return self.rules.filter(agent_id="", role=scope.role, is_global=scope.is_global)

    def _facts_of(self, agents: Iterable[Agent]) -> QuerySet[Memory]:
        """What they can recall, and what is in the stores that they write to."""
        theirs = Q(pk__in=[])
        for config in (agent.knowledge for agent in agents):
            store_ids, tags = config.get("memory_store_ids"), config.get("tags") or {}
            every_store = store_ids is None and tags
            read = self.facts if every_store else self.facts.filter(store__in=store_ids or [])
            theirs |= Q(pk__in=dialect().with_tags(read, tags).values("pk"))
            theirs |= Q(store=config.get("write_memory_store_id") or "")
        return self.facts.filter(theirs)
