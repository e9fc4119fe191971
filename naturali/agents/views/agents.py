from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse

from memory.models import MemoryStore
from naturali.agents.forms.agents import AgentForm
from naturali.agents.models import Agent
from naturali.agents.services import agents
from naturali.agents.views.connect import connect_panel
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.plugin_host.files import list_files, read_file
from naturali.plugin_host.holdings import Holdings
from naturali.traces.selectors.tokens import tokens_by_day
from naturali.turns.doors import LIVE_DOORS, OBSERVED_DOORS
from naturali.turns.selectors import list_generations
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed, state_of
from naturali.web.pages import (
    PageRequest,
    crumb,
    page,
    paginate,
    redirect_back,
    redirect_to,
    render_form,
    render_page,
)
from wiki.forms.rule_fields import MODES
from wiki.selectors.rules import rules_for_agent

SHOWN_ON_AGENT_PAGE = 6


@page()
def list_agents(request: PageRequest) -> HttpResponse:
    its_turns = list_generations(request.actor).filter(agent=OuterRef("pk"))
    last_turn = its_turns.filter(door__in=[*LIVE_DOORS, *OBSERVED_DOORS]).values("occurred_at")[:1]
    rows = visible(Agent, request.actor).select_related("ai_provider").order_by("name")
    rows = rows.annotate(tool_count=Count("tool_bindings"), last_turn_at=Subquery(last_turn))
    return render_page(request, "agents/list.html", {"title": "Agents", "page": paginate(request, rows)})


@page()
def show_agent(request: PageRequest, agent_id: str) -> HttpResponse:
    agent = access(Agent, request.actor, agent_id)
    stores, rules = visible(MemoryStore, request.actor), rules_for_agent(request.actor, agent)
    context = {
        "title": agent.name,
        "breadcrumbs": _trail(request),
        "agent": agent,
        "tools": agent.tools.order_by("name"),
        "recall_stores": stores.filter(pk__in=agent.knowledge.get("memory_store_ids") or []),
        "write_store": stores.filter(pk=agent.knowledge.get("write_memory_store_id")).first(),
        "rules": rules[:SHOWN_ON_AGENT_PAGE],
        "modes": MODES,
        "rule_count": rules.count(),
        "files": list_files(Holdings.seen_by(request.actor).of_agent(agent)),
        "turns": list_generations(request.actor).filter(agent=agent)[:SHOWN_ON_AGENT_PAGE],
        "tokens": tokens_by_day(agent),
        "connect": connect_panel(request, agent),
    }
    return render_page(request, "agents/detail.html", context)


@page()
def show_memory_file(request: PageRequest, agent_id: str, name: str) -> HttpResponse:
    agent = access(Agent, request.actor, agent_id)
    file = read_file(Holdings.seen_by(request.actor).of_agent(agent), name)
    context = {"title": name, "breadcrumbs": _trail(request, agent), "agent": agent, "file": file}
    return render_page(request, "agents/memory_file.html", context)


@page(Can.MANAGE)
def new_agent(request: PageRequest) -> HttpResponse:
    form = bind(request, AgentForm, actor=request.actor, agent=None)
    if form.is_valid():
        with service_errors(form):
            agent = agents.create_agent(actor=request.actor, fields=form.agent_fields())
            return redirect_to(request, "agents:detail", agent.pk, message="Agent created.")
    return render_form(request, form, "New agent", submit="Create agent", breadcrumbs=_trail(request))


@page(Can.MANAGE)
def edit_agent(request: PageRequest, agent_id: str) -> HttpResponse:
    agent = access(Agent, request.actor, agent_id)
    form = bind_edit(request, AgentForm, actor=request.actor, agent=agent)
    if form.is_valid():
        with service_errors(form):
            fields = only_changed(form, form.agent_fields())
            agents.update_agent(actor=request.actor, agent_id=agent_id, fields=fields)
            return redirect_back(request, "agents:detail", agent_id, message="Agent saved.")
    return render_form(request, form, "Edit agent", breadcrumbs=_trail(request, agent))


@page(Can.MANAGE)
def delete_agent(request: PageRequest, agent_id: str) -> HttpResponse:
    agent = access(Agent, request.actor, agent_id)

    def delete() -> HttpResponse:
        agents.delete_agent(actor=request.actor, agent_id=agent_id)
        return redirect_to(request, "agents:list", message="Agent deleted.")

    consequence = "It can run no more turns, and rules made only for it are deactivated. Its traces stay."
    return confirm(
        request,
        delete,
        title=f"Delete “{agent}”?",
        consequence=consequence,
        state=state_of(AgentForm(request.actor, agent)),
        breadcrumbs=_trail(request, agent),
    )


def _trail(request: PageRequest, agent: Agent | None = None) -> list[tuple[str, str]]:
    trail = [crumb(request, "Agents", "agents:list")]
    if agent:
        trail.append(crumb(request, agent, "agents:detail", agent.pk))
    return trail
