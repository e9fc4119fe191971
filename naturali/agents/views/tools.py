from typing import Any

from django.contrib import messages
from django.http import HttpResponse

from naturali.agents import calling
from naturali.agents.credentials import tool_as_seen_by
from naturali.agents.forms.tools import CallForm, ToolForm, list_arguments
from naturali.agents.models import Tool
from naturali.agents.services import tools
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import NotFound, UpstreamError
from naturali.projects.models import Secret
from naturali.turns.seen_tools import KnownTool, known_tools
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed, state_of
from naturali.web.pages import (
    PageRequest,
    action,
    crumb,
    is_htmx,
    page,
    redirect_to,
    render_form,
    render_page,
)
from wiki.selectors.tools import always_asked_tools
from wiki.services.teaching import set_always_ask


@page()
def list_tools(request: PageRequest) -> HttpResponse:
    defined = visible(Tool, request.actor).prefetch_related("agents").order_by("name")
    context = {
        "title": "Tools",
        "tools": [(tool, _rule_pattern(tool)) for tool in defined],
        "seen_tools": _seen_tools(request.actor, list(defined)),
        "asked": always_asked_tools(request.actor),
    }
    return render_page(request, "agents/tools.html", context)


def _rule_pattern(tool: Tool) -> str:
    """The model calls an MCP server's operations as <name>_<operation>."""
    return f"{tool.name}_*" if tool.type == Tool.Type.MCP else tool.name


def _seen_tools(actor: Actor, defined: list[Tool]) -> list[KnownTool]:
    names = {tool.name for tool in defined}
    return [tool for tool in known_tools(actor.project_id) if tool.name not in names]


@action(Can.MANAGE)
def switch_always_ask(request: PageRequest) -> HttpResponse:
    name, enabled = request.POST.get("tool", ""), request.POST.get("enabled") == "on"
    set_always_ask(actor=request.actor, tool_name=name, enabled=enabled)
    message = f"Every call of {name} now waits for a person." if enabled else f"{name} no longer always asks."
    if not is_htmx(request):
        return redirect_to(request, "agents:tools", message=message)
    messages.success(request, message)
    return render_page(
        request, "agents/_always_ask.html", {"name": name, "asked": always_asked_tools(request.actor)}
    )


@page()
def show_tool(request: PageRequest, tool_id: str) -> HttpResponse:
    tool = tool_as_seen_by(request.actor, access(Tool, request.actor, tool_id))
    form = bind(request, CallForm, tool=tool)
    context = {
        "title": tool.name,
        "subtitle": tool.description,
        "breadcrumbs": _trail(request),
        "tool": tool,
        "arguments": list_arguments(tool),
        "pattern": _rule_pattern(tool),
        "asked": always_asked_tools(request.actor),
        "form": form,
        **_try_call(request.actor, tool, form),
    }
    return render_page(request, "agents/tool.html", context, fragment="agents/_try_call.html")


def _try_call(actor: Actor, tool: Tool, form: CallForm) -> dict[str, Any]:
    if form.is_valid():
        with service_errors(form):
            arguments, operation = form.cleaned_data["arguments"] or {}, form.cleaned_data.get("action", "")
            result = tools.call_tool(actor=actor, tool_id=tool.pk, arguments=arguments, action=operation)
            return {"was_called": True, "result": result}
    return {}


@page(Can.MANAGE)
def list_operations(request: PageRequest, tool_id: str) -> HttpResponse:
    tool = access(Tool, request.actor, tool_id)
    if tool.type != Tool.Type.MCP:
        raise NotFound("Only an MCP tool has operations.")
    context: dict[str, Any] = {"tool": tool}
    try:
        context["operations"] = calling.list_operations(tool)
    except UpstreamError as error:
        context["problem"] = error.message
    return render_page(request, "agents/_operations.html", context)


@page(Can.MANAGE)
def new_tool(request: PageRequest) -> HttpResponse:
    form = bind(request, ToolForm, tool=None)
    if form.is_valid():
        with service_errors(form):
            tool = tools.create_tool(actor=request.actor, fields=form.tool_fields())
            return redirect_to(
                request, "agents:tool", tool.pk, message="Tool created. Give it to an agent on its Edit page."
            )
    return _render_tool_form(request, form, "New tool", submit="Create tool", breadcrumbs=_trail(request))


@page(Can.MANAGE)
def edit_tool(request: PageRequest, tool_id: str) -> HttpResponse:
    tool = access(Tool, request.actor, tool_id)
    form = bind_edit(request, ToolForm, tool=tool)
    if form.is_valid():
        with service_errors(form):
            tools.update_tool(
                actor=request.actor, tool_id=tool_id, fields=only_changed(form, form.tool_fields())
            )
            return redirect_to(request, "agents:tool", tool_id, message="Tool saved.")
    return _render_tool_form(request, form, "Edit tool", breadcrumbs=_trail(request, tool))


def _render_tool_form(request: PageRequest, form: ToolForm, title: str, **context: Any) -> HttpResponse:
    secrets = visible(Secret, request.actor).order_by("name")
    return render_form(request, form, title, template="agents/tool_form.html", secrets=secrets, **context)


@page(Can.MANAGE)
def delete_tool(request: PageRequest, tool_id: str) -> HttpResponse:
    tool = access(Tool, request.actor, tool_id)

    def delete() -> HttpResponse:
        tools.delete_tool(actor=request.actor, tool_id=tool_id)
        return redirect_to(request, "agents:tools", message="Tool deleted.")

    consequence = "Past calls stay in their traces, and rules that name it stay too."
    return confirm(
        request,
        delete,
        title=f"Delete {tool}?",
        consequence=consequence,
        breadcrumbs=_trail(request, tool),
        state=state_of(ToolForm(tool)),
    )


def _trail(request: PageRequest, tool: Tool | None = None) -> list[tuple[str, str]]:
    trail = [crumb(request, "Tools", "agents:tools")]
    if tool:
        trail.append(crumb(request, tool, "agents:tool", tool.pk))
    return trail
