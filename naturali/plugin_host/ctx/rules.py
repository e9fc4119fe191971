"""`ctx.memory.rules`, over the wiki's services."""

import builtins
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Unpack, cast

from django.db import transaction
from django.db.models import Q

from naturali.agents.models import Agent
from naturali.core.errors import Conflict, Forbidden, Invalid, NotFound
from naturali.core.models import OWNER_LENGTH
from naturali.plugin_host.ctx.session import Session
from naturali.plugin_host.errors import PluginMemoryError, refusing_with
from naturali.plugin_host.holdings import Holdings
from naturali.plugin_host.values import NewRule, Rule, RuleFilter, RuleKind, RuleScope, RuleTier
from wiki.engine.spec import Scope
from wiki.engine.strict import StrictModel, read_value
from wiki.kinds.fields import text
from wiki.models import Page, ProceduralRule
from wiki.services.rules import create_rule, delete_rule

MAX_TEXT_LENGTH = 4000
TARGETS = ("agent", "project", "role")
_Name = Annotated[str, text(OWNER_LENGTH)]


class _Target(StrictModel):
    agent: _Name = ""
    project: _Name = ""
    role: _Name = ""


class _FilterFields(_Target):
    scope: RuleScope | None = None


class _RuleFields(_Target):
    scope: RuleScope
    text: Annotated[str, text(MAX_TEXT_LENGTH)]
    kind: RuleKind | None = None
    tier: RuleTier | None = None


def read_name(value: object, path: str) -> str:
    name: str = read_value(_Name, value, path)
    return name


class Rules:
    def __init__(self, session: Session) -> None:
        self._session = session

    def add(self, /, **fields: Unpack[NewRule]) -> Rule:
        """Put `text`, word for word, in the prompt of every agent in the scope. It never stops a call."""
        self._session.authorize("memory:write")
        with refusing_with(PluginMemoryError), transaction.atomic():
            given = _RuleFields.read(fields).given()
            if self._session.is_job and given["scope"] != "agent":
                raise Forbidden("A job writes rules only for the agents that its plugin created.")
            session, scope = _find_target(self._session, given, "memory:write")
            if session.is_job and not session.holdings("memory:write").agents.filter(pk=scope.agent_id):
                raise _no_agent(session, given["agent"])
            [added] = present_rules(session, [_create(session, scope, given)])
            return added

    def list(self, /, **filters: Unpack[RuleFilter]) -> builtins.list[Rule]:
        """Oldest first, inactive ones too. A target selects the rules written for it, not the wider ones."""
        session = self._session
        rules = session.holdings().rules
        with refusing_with(PluginMemoryError):
            given = _FilterFields.read(filters).given()
            if named := [name for name in TARGETS if name in filters]:
                session, scope = _find_target(session, {"scope": named[0], **given}, "memory:read")
                return present_rules(session, session.holdings().rules_on(scope))
        presented = present_rules(session, rules)
        if wanted := given.get("scope"):
            return [rule for rule in presented if rule.scope == wanted]
        return presented

    def rm(self, rule_id: str) -> None:
        """Delete one of the plugin's rules or, for a superadmin, anybody's."""
        self._session.authorize("memory:write")
        with refusing_with(PluginMemoryError):
            rule_id = read_name(rule_id, "rule_id")
            session = _in_project_of_rule(self._session, rule_id)
            actor = session.authorize("memory:write")
            rule = session.holdings("memory:write").rules.filter(pk=rule_id).first()
            if rule is None:
                raise NotFound(f"There is no rule with the id {rule_id[:64]}.")
            if rule.source != session.manifest.source and not actor.is_superadmin:
                raise Forbidden(f"{session.manifest.id} did not write this rule, so it may not remove it.")
            delete_rule(actor=actor, rule_id=rule_id)


def find_agent(session: Session, holdings: Holdings, name: str) -> Agent:
    agent = holdings.agents.filter(name=name).first()
    if agent is None:
        raise _no_agent(session, name)
    return agent


def present_rules(session: Session, rules: Iterable[ProceduralRule]) -> list[Rule]:
    agent_names = dict(Agent.objects.filter(project=session.project).values_list("pk", "name"))
    return [
        Rule(
            id=rule.id,
            scope=_scope_of(rule),
            agent=agent_names.get(rule.agent_id),
            project=None if rule.is_global else session.project.name,
            role=rule.role or None,
            tenant=rule.tenant or None,
            end_user=rule.end_user or None,
            kind=cast(RuleKind, rule.kind),
            tier=cast(RuleTier, rule.tier),
            text=rule.action,
            active=rule.status == Page.Status.ACTIVE,
            source=rule.source,
            mine=rule.source == session.manifest.source,
            created_at=rule.created_at,
        )
        for rule in rules
    ]


def _scope_of(rule: ProceduralRule) -> RuleScope:
    if rule.is_global:
        return "global"
    if rule.agent_id:
        return "agent"
    if rule.role:
        return "role"
    return "project"


def _create(session: Session, scope: Scope, given: Mapping[str, Any]) -> ProceduralRule:
    # As the action, not as text to parse: a line such as "Mode: block" must stay words.
    fields = {"trigger": {"type": "always"}, "action": given["text"], "scope": scope.to_json()}
    fields |= {name: given[name] for name in ("kind", "tier") if name in given}
    rule = create_rule(actor=session.authorize("memory:write"), fields=fields, source=session.manifest.source)
    twins = session.holdings("memory:write").rules.filter(fingerprint=rule.fingerprint)
    if twins.filter(status=Page.Status.INACTIVE).exists():  # a schedule must not undo a person's decision
        raise Conflict("This rule already exists on this scope, and somebody has deactivated it.")
    return rule


def _find_target(session: Session, given: Mapping[str, Any], permission: str) -> tuple[Session, Scope]:
    kind = given["scope"]
    if strays := [name for name in TARGETS if name in given and name != kind]:
        raise Invalid(f"The scope {kind} takes no {strays[0]}.")
    if kind == "global":
        return session, Scope(is_global=True)
    if kind not in given:
        raise Invalid(f"The scope {kind} needs its target: give {kind}=, a name.")
    name = given[kind]
    if kind == "project":
        return session.in_project(name), Scope()
    # A job also knows the targets of its rules, which a request may have written for any agent or role.
    seen = session.holdings(permission)
    if kind == "role":
        if not (seen.agents.filter(role=name).exists() or seen.rules.filter(role=name).exists()):
            raise NotFound(f"No agent has the role “{name}”.")
        return session, Scope(role=name)
    known = Q(pk__in=seen.agents.values("pk")) | Q(pk__in=seen.rules.values("agent_id"))
    agent = Agent.objects.filter(known, project=session.project, name=name).first()
    if agent is None:
        raise _no_agent(session, name)
    return session, Scope(agent.pk)


def _in_project_of_rule(session: Session, rule_id: str) -> Session:
    """In the rule's own project if that is within reach, so that what `add` returns can be removed."""
    project_id = ProceduralRule.objects.filter(pk=rule_id).values_list("project_id", flat=True).first()
    if project_id:
        with suppress(NotFound):
            return session.in_project(project_id)
    return session


def _no_agent(session: Session, name: str) -> NotFound:
    if session.is_job:
        return NotFound(f"{session.manifest.id} has created no agent named “{name}”.")
    return NotFound(f"This project has no agent named “{name}”.")
