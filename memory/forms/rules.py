from typing import Any

from django import forms
from django.db.models import Q

from memory.ingestion import extractor, handlers
from memory.models import MemoryRule
from naturali.agents.models import Agent, Provider, Tool
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH
from naturali.core.text import shorten
from naturali.turns.models import Generation
from naturali.turns.selectors import list_generations
from naturali.web.forms import Cards, Form, JsonObjectField, SwitchField, TextField, named_choices

OFFERED_TURNS = 30
_WITHOUT_HANDLER: dict[str, Any] = {
    "on": MemoryRule.Event.GENERATION_COMPLETED,
    "prompt": "",
    "model": "",
    "ai_provider_id": None,
    "agent_id": None,
    "tool_id": None,
    "action": "",
    "preset_parameters": None,
}


class MemoryRuleForm(Form):
    sources = forms.ChoiceField(
        label="Read the turns of",
        choices=[("all", "Every agent, also those added later"), ("some", "Only some agents")],
        widget=forms.RadioSelect,
    )
    source_agents = forms.MultipleChoiceField(
        label="Agents", required=False, widget=forms.CheckboxSelectMultiple
    )
    handler = forms.ChoiceField(
        label="Who finds the facts",
        choices=[("extractor", "Built-in extractor"), ("agent", "An agent"), ("tool", "A tool")],
        widget=Cards(
            {
                "extractor": "A model lists what the user said about themselves.",
                "agent": "One of your agents reads the turn.",
                "tool": "Your own HTTP or MCP service does.",
            }
        ),
    )
    prompt = TextField(
        label="Instructions",
        rows=7,
        required=False,
        placeholder=extractor.TASK,
        help_text="Optional. What you write replaces the instructions shown in grey.",
    )
    ai_provider = forms.ChoiceField(label="Provider", required=False)
    model = forms.CharField(
        max_length=NAME_LENGTH, required=False, widget=forms.TextInput({"placeholder": "The default"})
    )
    agent = forms.ChoiceField(required=False, help_text="Only agents with an AI provider can be a handler.")
    tool = forms.ChoiceField(required=False, help_text='It gets the turn, and answers {"facts": ["…"]}.')
    action = forms.CharField(
        label="Operation",
        max_length=NAME_LENGTH,
        required=False,
        help_text="Optional. A dry run lists those of an MCP tool. An HTTP tool gets the name as “action”.",
    )
    preset_parameters = JsonObjectField(
        label="Extra input", rows=3, help_text="Optional. A JSON object that is sent with every turn."
    )
    on = forms.ChoiceField(label="When", choices=MemoryRule.Event.choices, required=False)
    enabled = SwitchField(label="On", help_text="A rule that is off is kept, and never runs.")
    # Any id, so that a stale one cannot stop a save.
    generation = forms.CharField(label="Turn", required=False)

    show_when = {"source_agents": "sources=some", "agent": "handler=agent", "on": "handler=agent,tool"}

    def __init__(self, actor: Actor, rule: MemoryRule, **options: Any) -> None:
        super().__init__(initial=_initial(rule), **options)
        agents, tools = visible(Agent, actor), visible(Tool, actor).exclude(type=Tool.Type.CLIENT)
        handling = agents.filter(Q(ai_provider__isnull=False) | Q(pk=rule.agent_id))
        providers = named_choices(visible(Provider, actor))
        self.offer("source_agents", named_choices(agents))
        self.offer("agent", [("", "Choose an agent"), *named_choices(handling)])
        self.offer("tool", [("", "Choose a tool"), *named_choices(tools)])
        self.offer("ai_provider", [("", "The agent’s, else the project’s"), *providers])
        self.has_providers = bool(providers)
        self.turns = _recent_turns(actor, rule)
        self.fields["generation"].widget = forms.Select(choices=self.turns)

    def clean(self) -> None:
        data, handler = self.cleaned_data, self.cleaned_data.get("handler")
        if handler in ("agent", "tool") and data.get(handler) == "":
            self.add_error(handler, f"Choose the {handler} that finds the facts.")
        if handler != "tool":  # hidden, so it could not be mended
            self.errors.pop("preset_parameters", None)
        if data.get("sources") == "some" and data.get("source_agents") == []:
            self.add_error("source_agents", "Choose at least one agent.")

    @property
    def rule_fields(self) -> dict[str, Any]:
        """For the services. What was typed for another kind of handler is left behind."""
        data = self.cleaned_data
        fields = {**_WITHOUT_HANDLER, "enabled": data["enabled"], "source_agent_ids": None}
        if data["sources"] == "some":
            fields["source_agent_ids"] = data["source_agents"]
        if data["handler"] == "extractor":
            fields.update(
                prompt=data["prompt"], model=data["model"], ai_provider_id=data["ai_provider"] or None
            )
            return fields
        if data["on"]:
            fields["on"] = data["on"]
        if data["handler"] == "agent":
            fields.update(agent_id=data["agent"])
        else:
            fields.update(
                tool_id=data["tool"], action=data["action"], preset_parameters=data["preset_parameters"]
            )
        return fields


def _initial(rule: MemoryRule) -> dict[str, Any]:
    return forms.model_to_dict(rule, exclude=["source_agents"]) | {
        "handler": _handler_of(rule),
        "sources": "all" if rule.reads_all_agents else "some",
        "source_agents": rule.source_agent_ids,
    }


def _handler_of(rule: MemoryRule) -> str:
    if rule.agent_id:
        return "agent"
    if rule.tool_id:
        return "tool"
    return "extractor"


def _recent_turns(actor: Actor, rule: MemoryRule) -> list[tuple[str, str]]:
    turns = list_generations(actor).filter(status=Generation.Status.COMPLETED, erased_at=None)
    turns = turns.exclude(source=handlers.SOURCE).exclude(input_text="")
    if not rule.reads_all_agents:
        turns = turns.filter(agent__in=rule.source_agents.all())
    rows = turns.values_list("pk", "end_user", "input_text")[:OFFERED_TURNS]
    return [(id, _turn_label(end_user, text)) for id, end_user, text in rows]


def _turn_label(end_user: str, text: str) -> str:
    if end_user:
        text = f"{end_user}: {text}"
    return shorten(text, 70)
