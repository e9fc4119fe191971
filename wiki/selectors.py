from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.db.models import Q, QuerySet

from naturali.agents.models import Agent
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import NotFound
from naturali.core.search import every_word
from naturali.core.tool_names import name_for_models
from naturali.turns.seen_tools import known_tools
from wiki.engine.spec import AtMost, ToolUse
from wiki.engine.wording import describe_scope
from wiki.models import Page, ProceduralRule, Revision, Space
from wiki.parsing import Tool

P = TypeVar("P", bound=Page)
UNSCOPED = Q(agent_id="", role="", tenant="", end_user="", is_global=False)


def visible_rules(actor: Actor, need: Can = Can.READ) -> QuerySet[ProceduralRule]:
    """The project's own rules, and the global rules of every project."""
    actor.require(need)
    return ProceduralRule.objects.filter(_within_sight(actor)).defer("vectors")


def _within_sight(actor: Actor) -> Q:
    return Q(project_id=actor.project_id) | Q(is_global=True)


def access_rule(actor: Actor, rule_id: str, need: Can = Can.READ) -> ProceduralRule:
    for rule in visible_rules(actor, need).filter(pk=rule_id):
        return rule
    raise NotFound(f"This project has no rule with the id {rule_id[:64]}.")


def traced_rule(actor: Actor, rule_id: str) -> ProceduralRule:
    """Also a deleted rule, since traces link to it."""
    actor.require(Can.READ)
    rules = ProceduralRule.with_deleted.filter(_within_sight(actor), pk=rule_id).defer("vectors")
    return rules.first() or access_rule(actor, rule_id)


def traced_page(actor: Actor, page_id: str) -> Page:
    """A page of the project, also if it is a deleted rule."""
    actor.require(Can.READ)
    page = Page.with_deleted.filter(project_id=actor.project_id, pk=page_id).first()
    return page or access(Page, actor, page_id)


def reaching(agent: Agent) -> Q:
    """The rules that can apply to this agent, for some tenant or end user if not for all."""
    return Q(agent_id__in=["", agent.id], role__in=["", agent.role])


def rules_for_agent(actor: Actor, agent: Agent) -> QuerySet[ProceduralRule]:
    return visible_rules(actor).filter(reaching(agent), status=Page.Status.ACTIVE).order_by("-created_at")


def search_pages(pages: QuerySet[P], query: str) -> QuerySet[P]:
    """The pages that hold every word. Superseded pages are never found."""
    if not query.strip():
        return pages
    return pages.filter(every_word(query, "title", "body")).exclude(status=Page.Status.SUPERSEDED)


def from_source(rules: QuerySet[ProceduralRule], source: str) -> QuerySet[ProceduralRule]:
    """`source` is a whole one, such as "plugin:acme", or a kind, such as "plugin"."""
    return rules.filter(Q(source=source) | Q(source__startswith=f"{source}:")) if source else rules


def list_revisions(actor: Actor, page: Page) -> QuerySet[Revision]:
    """Newest first. Other projects see a global rule only as it has been while global."""
    revisions = page.revisions.order_by("-version")
    return revisions if page.project_id == actor.project_id else revisions.filter(rule__scope__global=True)


def always_ask_rules(actor: Actor) -> list[ProceduralRule]:
    """The rules that hold every call of one tool for a person, whoever makes it. Active or not."""
    rules = visible(ProceduralRule, actor).filter(UNSCOPED, mode="approve", check_json__isnull=True)
    return [
        rule
        for rule in rules.exclude(status=Page.Status.SUPERSEDED).defer("vectors").order_by("-created_at")
        if len(rule.trigger["tools"]) == 1 and not (rule.trigger["when"] or rule.trigger["except_tools"])
    ]


def always_asked_tools(actor: Actor) -> set[str]:
    """As the rules name them, and as models see them."""
    active = [rule for rule in always_ask_rules(actor) if rule.status == Page.Status.ACTIVE]
    names = {rule.trigger["tools"][0] for rule in active}
    return names | {name_for_models(name) for name in names if "*" not in name}


def project_tools(project_id: str) -> list[Tool]:
    return [Tool(tool.name, tool.description, tool.parameters) for tool in known_tools(project_id)]


def untouched_imports(actor: Actor) -> QuerySet[ProceduralRule]:
    """Imported rules that only instruct, and that nobody has edited."""
    return visible(ProceduralRule, actor).filter(
        source="import", status=Page.Status.ACTIVE, mode="instruct", version=1
    )


def imports_miss_tools(actor: Actor) -> bool:
    """Whether a policy seems to have been imported before the project knew its tools."""
    on_tools = visible(ProceduralRule, actor).filter(source="import", trigger__type=ToolUse.type)
    on_tools = on_tools.exclude(trigger__tools__0="*")  # "any tool" is understood without knowing one
    return untouched_imports(actor).exists() and not on_tools.exists() and bool(known_tools(actor.project_id))


def agent_names(actor: Actor, agent_ids: Iterable[str]) -> dict[str, str]:
    """A name for each id, also where the agent is gone."""
    names = dict(visible(Agent, actor).values_list("pk", "name"))
    return {id: names.get(id, "(deleted)") for id in agent_ids if id}


def describe_scopes(actor: Actor, rows: Sequence[Space | ProceduralRule]) -> dict[str, str]:
    """Each row's scope in words, by the row's id."""
    names = agent_names(actor, (row.agent_id for row in rows))
    return {row.pk: describe_scope(row.scope, names.get(row.agent_id, "")) for row in rows}


def limited_arguments(project_id: str) -> set[str]:
    """The arguments that calls are counted by, as in "once per order_id". An inactive rule may come back."""
    rules = ProceduralRule.objects.filter(Q(project_id=project_id) | Q(is_global=True))
    limits = rules.filter(check_json__type=AtMost.type).values_list("check_json__per", flat=True)
    return {name for per in limits for name in per}
