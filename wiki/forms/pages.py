from typing import Any

from django import forms

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH
from naturali.web.forms import Cards, Form, Section, SwitchField, TextField, named_choices
from wiki.editor.values import SCOPE_FILTERS
from wiki.forms.rule_fields import MODES, TRIGGERS, agent_choices
from wiki.models import Page, Space

SOURCES = {
    "manual": "Written by hand",
    "approval": "Saved from a review",
    "import": "Imported",
    "agent": "Remembered by an agent",
    "proposal": "Accepted proposal",
    "synthesis": "Nightly synthesis",
    "plugin": "Added by a plugin",
}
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


class PageForm(Form):
    title = forms.CharField(max_length=NAME_LENGTH)
    body = TextField(label="Text", rows=18, required=False, strip=False, help_text="Markdown works here.")
    space_id = forms.ChoiceField(label="Space")
    type = forms.ChoiceField(choices=Page.Type.choices[:2])
    expected_version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        self.offer("space_id", named_choices(visible(Space, actor)))


def _filter(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(choices=choices, required=False, widget=forms.Select({"aria-label": label}))


class SearchForm(Form):
    q = forms.CharField(required=False, widget=forms.SearchInput({"aria-label": "Search", "data-key": "/"}))

    def __init__(self, data: Any, placeholder: str) -> None:
        super().__init__(data, auto_id=False)
        self.fields["q"].widget.attrs["placeholder"] = placeholder

    @property
    def chosen(self) -> dict[str, str]:
        """The filters that are set. One that cannot be read is left out."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}


class RuleFilterForm(SearchForm):
    status = _filter(
        "Status", {"": "Active", "inactive": "Inactive", "superseded": "Superseded", "any": "Any status"}
    )
    mode = _filter("Mode", {"": "Any mode", **MODES})
    trigger = _filter("Trigger", {"": "Any trigger", **TRIGGERS})
    agent = _filter("Agent", {})
    source = _filter("Origin", {"": "Any origin", **SOURCES})

    def __init__(self, actor: Actor, data: Any) -> None:
        super().__init__(data, "Search rules")
        self.offer("agent", [("", "Any agent"), *named_choices(visible(Agent, actor))])
        if (source := data.get("source", "")).startswith("plugin:"):  # linked from that plugin's page
            self.offer(
                "source", [("", "Any origin"), *SOURCES.items(), (source, f"The {source.replace(':', ' ')}")]
            )
