"""Chat with a hosted agent. These are real turns: tools run, rules fire and memories are written."""

from contextlib import suppress
from typing import Any, TypeVar

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import urlencode
from django_htmx.http import replace_url

from naturali.agents.forms.playground import MessageForm
from naturali.agents.models import Agent, Conversation
from naturali.agents.services.conversations import append_message, create_conversation
from naturali.agents.views.timeline import build_timeline
from naturali.api.slots import long_request
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import UpstreamError
from naturali.core.text import json_or_text
from naturali.turns.hosted.runner import run_turn
from naturali.turns.models import Generation
from naturali.turns.selectors import access_turn
from naturali.turns.services import hosted
from naturali.turns.turn import Turn
from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, action, is_htmx, page, project_url, render_page

Row = TypeVar("Row", Agent, Conversation)


@page(Can.RUN)
def chat(request: PageRequest) -> HttpResponse:
    actor = request.actor
    agents = visible(Agent, actor).filter(ai_provider__isnull=False).order_by("name")
    agent = _chosen(request, Agent, "agent") or agents.first()
    if agent is None:
        return render_page(request, "agents/playground.html", {"title": "Playground"})
    conversation = _chosen(request, Conversation, "conversation")
    turn = _latest_turn(conversation)
    if request.GET.get("seen") == _progress(turn) and is_htmx(request):
        return HttpResponse(status=204)
    form = bind(request, MessageForm)
    if form.is_valid():
        with service_errors(form):
            return redirect(_chat_url(request, _send(actor, agent, conversation, **form.cleaned_data)))
    context = {
        "title": "Playground",
        "agents": agents,
        "agent": agent,
        "form": form,
        **_state(conversation, turn),
    }
    response = render_page(request, "agents/playground.html", context, fragment="agents/_playground.html")
    if turn:
        replace_url(response, _chat_url(request, turn))
    return response


def _chosen(request: PageRequest, model: type[Row], parameter: str) -> Row | None:
    if id := request.GET.get(parameter):
        return access(model, request.actor, id)
    return None


def _send(
    actor: Actor, agent: Agent, conversation: Conversation | None, message: str, **owner: str
) -> Generation:
    conversation = conversation or create_conversation(actor=actor, fields={"name": "Playground", **owner})
    messages = [*hosted.conversation_history(conversation), {"role": "user", "content": message}]
    # The turn's new input includes earlier messages that have no answer, so we store only this one ourselves.
    turn = hosted.start_turn(
        actor=actor, agent=agent, messages=messages, conversation=conversation, input_is_stored=True
    )
    append_message(conversation, "user", turn.generation.user_text)
    hosted.run_later(turn)
    return turn.generation


@action(Can.RUN)
def answer_calls(request: PageRequest, generation_id: str) -> HttpResponse:
    """Stand in for the application that would run the agent's client tools."""
    turn = access_turn(request.actor, generation_id)
    answers = zip(request.POST.getlist("call_id"), request.POST.getlist("output"), strict=False)
    outputs = {call_id: json_or_text(text) for call_id, text in answers}
    with long_request(turn.agent.ai_provider_id if turn.agent else None):
        hosted.submit_tool_outputs(actor=request.actor, turn=turn, outputs=outputs)
        with suppress(UpstreamError):  # saved on the turn, which the chat shows
            run_turn(turn)
    return redirect(_chat_url(request, turn.generation))


def _latest_turn(conversation: Conversation | None) -> Generation | None:
    return conversation.generations.order_by("created_at").last() if conversation else None


def _progress(turn: Generation | None) -> str:
    """Changes when there is something new to show, so that an idle poll replaces nothing."""
    return f"{turn.pk}.{turn.status}.{turn.steps.count()}" if turn else "none"


def _state(conversation: Conversation | None, turn: Generation | None) -> dict[str, Any]:
    state: dict[str, Any] = {"conversation": conversation, "turn": turn, "progress": _progress(turn)}
    if conversation:
        state["entries"] = build_timeline(conversation)
    if turn and turn.status == Generation.Status.REQUIRES_ACTION:
        state["awaited_calls"] = Turn(turn).awaited_calls
    return state


def _chat_url(request: PageRequest, turn: Generation) -> str:
    query = urlencode({"agent": turn.agent_id or "", "conversation": turn.conversation_id or ""})
    return f"{project_url(request, 'agents:playground')}?{query}"
