"""Connect, on an agent's page. The URL holds the choices: `?connect=langchain&code=streamed`."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from naturali.agents.models import Agent, Provider
from naturali.agents.services import agents
from naturali.core import clock
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.core.errors import Conflict
from naturali.doors.connect.code import addresses_of, mark_changes, write_code, write_setup
from naturali.doors.connect.frameworks import FRAMEWORKS, Snippet
from naturali.doors.connect.protocols import CHAT, Protocol
from naturali.turns.selectors import list_generations
from naturali.web.pages import PageRequest, action, page, project_url

JUST_ARRIVED = timedelta(minutes=30)  # an older turn says nothing about the code that is being tried


def connect_panel(request: PageRequest, agent: Agent) -> dict[str, Any]:
    """The context of `agents/_connect.html`."""
    framework = FRAMEWORKS.get(request.GET.get("connect", ""))
    panel: dict[str, Any] = {"frameworks": FRAMEWORKS.values(), "framework": framework}
    if framework is None:
        return panel
    snippet = framework.snippet(request.GET.get("code", ""))
    panel |= {"snippet": snippet, "address": _address(request, agent)}
    needed = CHAT if snippet.to_chat else snippet.protocol
    if needed and not (agent.ai_provider and needed.may_suit(agent.ai_provider)):
        return panel | {"unmet": needed, "providers": _providers_for(request, needed)}
    return panel | _steps(request, agent, snippet) | _arrival(request, agent, snippet.door)


def _providers_for(request: PageRequest, protocol: Protocol) -> list[Provider]:
    providers = visible(Provider, request.actor).order_by("-is_default", "name")
    return [provider for provider in providers if protocol.may_suit(provider)]


def _steps(request: PageRequest, agent: Agent, snippet: Snippet) -> dict[str, Any]:
    provider, protocol = agent.ai_provider, snippet.protocol
    is_doubtful = on_chat = False
    if provider and protocol:
        is_doubtful = protocol.is_doubtful_for(provider)
        # Every server speaks chat completions, so the first run works.
        plays_safe = is_doubtful and snippet.to_chat is not None and "responses" not in request.GET
        on_chat = plays_safe or not protocol.may_suit(provider)
    code = write_code(snippet, agent, on_chat=on_chat)
    return {
        "setup": write_setup(snippet, agent, code),
        "lines": mark_changes(code, snippet),
        "on_chat": on_chat,
        "is_doubtful": is_doubtful,
        "anthropic_url": addresses_of(agent)["NATURALI_ANTHROPIC_URL"],
    }


def _arrival(request: PageRequest, agent: Agent, door: str) -> dict[str, Any]:
    turns = list_generations(request.actor).filter(agent=agent, door=door, source="", erased_at=None)
    turn = turns.filter(occurred_at__gt=clock.now() - JUST_ARRIVED).first()
    return {"door": door, "turn": turn, "state": f"{turn.pk}-{turn.status}" if turn else ""}


@page(methods=("GET", "HEAD"))
def show_arrival(request: PageRequest, agent_id: str) -> HttpResponse:
    agent = access(Agent, request.actor, agent_id)
    arrival = _arrival(request, agent, request.GET.get("door", ""))
    if arrival["state"] == request.GET.get("shown"):
        return HttpResponse(status=204)
    return render(request, "agents/connect/_arrival.html", {"agent": agent, "connect": arrival})


@action(Can.MANAGE)
def give_provider(request: PageRequest, agent_id: str) -> HttpResponse:
    agent = access(Agent, request.actor, agent_id)
    provider = access(Provider, request.actor, request.POST.get("provider", ""))
    if agent.ai_provider not in (None, provider):
        raise Conflict(f"This agent has been given {agent.ai_provider} meanwhile. Edit it to change that.")
    agents.update_agent(actor=request.actor, agent_id=agent_id, fields={"ai_provider_id": provider.pk})
    return HttpResponseRedirect(_address(request, agent))


def _address(request: PageRequest, agent: Agent) -> str:
    """Of the panel, with the choices that the request names."""
    choices = {name: request.GET[name] for name in ("connect", "code", "responses") if name in request.GET}
    return f"{project_url(request, 'agents:detail', agent.pk)}?{urlencode(choices)}#connect"
