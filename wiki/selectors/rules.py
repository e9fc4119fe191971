from django.db.models import Q, QuerySet

from naturali.agents.models import Agent
from naturali.core.actor import Actor, Can
from naturali.core.errors import NotFound
from wiki.engine.spec import RuleSpec
from wiki.fingerprints import fingerprint_of
from wiki.models import Page, ProceduralRule


def visible_rules(actor: Actor, need: Can = Can.READ) -> QuerySet[ProceduralRule]:
    """The project's own rules, and the global rules of every project."""
    actor.require(need)
    return ProceduralRule.objects.filter(within_sight(actor.project_id)).defer("vectors")


def within_sight(project_id: str) -> Q:
    """The rules that a project can see, and that can fire in it."""
    return Q(project_id=project_id) | Q(is_global=True)


def access_rule(actor: Actor, rule_id: str, need: Can = Can.READ) -> ProceduralRule:
    rule = visible_rules(actor, need).filter(pk=rule_id).first()
    if rule is None:
        raise NotFound(f"This project has no rule with the id {rule_id[:64]}.")
    return rule


def traced_rule(actor: Actor, rule_id: str) -> ProceduralRule:
    """Also a deleted rule, since traces link to it."""
    actor.require(Can.READ)
    rules = ProceduralRule.with_deleted.filter(within_sight(actor.project_id), pk=rule_id).defer("vectors")
    return rules.first() or access_rule(actor, rule_id)


def reaching(agent: Agent) -> Q:
    """The rules that can apply to this agent, for some tenant or end user if not for all."""
    return Q(agent_id__in=["", agent.id], role__in=["", agent.role])


def rules_for_agent(actor: Actor, agent: Agent) -> QuerySet[ProceduralRule]:
    return visible_rules(actor).filter(reaching(agent), status=Page.Status.ACTIVE).order_by("-created_at")


def from_source(rules: QuerySet[ProceduralRule], source: str) -> QuerySet[ProceduralRule]:
    """`source` is a whole one, such as "plugin:acme", or a kind, such as "plugin"."""
    if not source:
        return rules
    return rules.filter(Q(source=source) | Q(source__startswith=f"{source}:"))


def can_change(actor: Actor, rule: ProceduralRule) -> bool:
    """Whether the rule is within this actor's reach, role aside."""
    needs_superadmin = rule.is_global or rule.tier == "core"
    return rule.project_id == actor.project_id and (actor.is_superadmin or not needs_superadmin)


def find_duplicate(project_id: str, spec: RuleSpec, except_id: str = "") -> ProceduralRule | None:
    twins = ProceduralRule.objects.filter(peers_of(project_id, spec), fingerprint=fingerprint_of(spec))
    return twins.exclude(pk=except_id).first()


def peers_of(project_id: str, spec: RuleSpec) -> Q:
    """The active rules that this one stands beside: the global ones, or else its project's."""
    if spec.scope.is_global:
        return Q(status=Page.Status.ACTIVE, is_global=True)
    return Q(status=Page.Status.ACTIVE, is_global=False, project_id=project_id)


def rules_marking(rule_id: str) -> Q:
    """The rules that can still apply and name this one. JSON has no `contains` on SQLite."""
    names_it = Q(conflicts_with__icontains=f'"{rule_id}"') | Q(compatible_with__icontains=f'"{rule_id}"')
    return names_it & Q(status__in=Page.CURRENT)


def notes_of(project_id: str, agent_id: str) -> QuerySet[ProceduralRule]:
    """The preferences in force that this agent has noted for its customers."""
    written = ProceduralRule.objects.filter(
        project_id=project_id, status="active", source=agent_source(agent_id)
    )
    return written.exclude(end_user="")


def agent_source(agent_id: str) -> str:
    return f"agent:{agent_id}"
