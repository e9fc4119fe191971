from typing import Any

from django import forms

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH
from naturali.web.forms import Cards, Form, Section, SwitchField, named_choices
from wiki.engine.spec import SCOPE_FILTERS
from wiki.forms.rule_fields import agent_choices
from wiki.models import Space

_SPACE_HINTS = {"wiki": "Notes and documents, and rules among them.", "procedural": "A set of rules."}


class SpaceForm(Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    type = forms.ChoiceField(choices=Space.Type.choices, initial=Space.Type.WIKI, widget=Cards(_SPACE_HINTS))
    agent_id = forms.ChoiceField(label="Agent", required=False)
    role = forms.CharField(label="Agents with the role", required=False, max_length=OWNER_LENGTH)
    tenant = forms.CharField(required=False, max_length=OWNER_LENGTH)
    end_user = forms.CharField(required=False, max_length=OWNER_LENGTH)
    is_global = SwitchField(label="New rules here apply to every project")
    sections = (
        Section("Space", "A folder of pages.", ["name", "type"]),
        Section(
            "Applies to",
            "Its notes are recalled only in these turns, and new rules start with this scope."
            " Leave it empty for the whole project.",
            [*SCOPE_FILTERS, "is_global"],
        ),
    )

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        agents = named_choices(visible(Agent, actor))
        self.offer("agent_id", agent_choices(agents, self.initial.get("agent_id", "")))
        if not actor.is_superadmin:
            del self.fields["is_global"]

    @property
    def space_fields(self) -> dict[str, Any]:
        data = self.cleaned_data
        scope = {name: data[name] for name in SCOPE_FILTERS} | {"global": data.get("is_global", False)}
        return {"name": data["name"], "type": data["type"], "scope": scope}
