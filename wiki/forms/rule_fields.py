"""The editor's inputs and their words. None is required here: the rule is judged as a whole."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from naturali.core.text import clean_text
from naturali.web.forms import Cards, Form, SwitchField, TextField
from wiki.editor.controls import CHECK_THAT, WHEN
from wiki.editor.reviewers import DECIDERS
from wiki.engine import spec
from wiki.forms.kind_fields import TRIGGER_MENU, DrawnStep, control_fields, draw_step, line_field, show_when

MODES = {"observe": "Observe", "instruct": "Instruct", "approve": "Ask a person", "block": "Block"}
LINKS = {"": "Not marked", "conflicts_with": "Conflicts", "compatible_with": "Compatible"}
# A stored rule's parts, by the names that the editor gives them.
PARTS = {
    "trigger": "When",
    "action": "Then",
    "check": "Check that",
    "mode": "Mode",
    "review": "Who decides",
    "scope": "Applies to",
    "priority": "Priority",
    "title": "Title",
    "space_id": "Space",
    "kind": "Kind",
    "status": "Status",
    "tier": "Tier",
    "conflicts_with": "Conflicts",
    "compatible_with": "Compatible",
}
_MODE_HINTS = {
    "observe": "Record it. The agent is not told.",
    "instruct": "Tell the agent. Nothing is stopped.",
    "approve": "The tool call waits for approval.",
    "block": "The tool call is refused, or the reply is stopped.",
}
_PLACEHOLDER = "Get the customer's confirmation before cancelling."


class LinksInput(forms.Widget):
    """Reads one kind of mark from the selects that templates/wiki/editor/_links.html draws."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        if isinstance(data, QueryDict):
            return [id for id, kind in posted_links(data).items() if kind == name]
        return list(data[name])


def posted_links(data: QueryDict) -> dict[str, str]:
    """Each rule on screen, and how it is marked."""
    pairs = (clean_text(value).partition(":") for value in data.getlist("links"))
    return {id: kind for kind, _, id in pairs}


def agent_choices(agents: Sequence[tuple[str, str]], chosen: str) -> list[tuple[str, str]]:
    """A deleted agent stays on offer, or saving the form would widen the scope to every agent."""
    unknown = [(chosen, "An agent that does not exist")] if chosen not in {"", *dict(agents)} else []
    return [("", "Every agent"), *agents, *unknown]


def _choice(label: str, choices: Mapping[str, Any], **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=dict(choices), required=False, **options)


def _named(values: Iterable[str]) -> dict[str, str]:
    return {value: value.capitalize() for value in values}


def _hidden() -> forms.CharField:
    return forms.CharField(required=False, widget=forms.HiddenInput)


class RuleFields(Form):
    text = TextField(label="The rule, in your own words", rows=3, placeholder=_PLACEHOLDER, required=False)
    # The text that the fields were last in step with. If `text` differs, it is the newer of the two.
    synced_text = TextField(required=False)
    readings = _hidden()  # of `synced_text`, packed
    reading = _hidden()  # the place of the one that is picked
    synced_reading = _hidden()  # and of the one that the fields were last in step with

    # The controls of each kind are added to these: see `control_fields`.
    trigger_type = _choice("When", TRIGGER_MENU, widget=forms.RadioSelect)
    action = TextField(label="Then", placeholder="What the agent should do", rows=2, required=False)
    check_type = _choice("Check that", {})

    mode = _choice("Mode", MODES, widget=Cards(_MODE_HINTS))
    review_role = _choice("Decided by", DECIDERS)
    review_members = forms.MultipleChoiceField(
        label="People who may decide, whatever their role",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    review_approvals = _choice("Approvals needed", {"1": "One", "2": "Two different people"})
    review_wait = line_field("Waits for at most", "24 hours")
    priority = _choice(
        "Priority", _named(spec.PRIORITIES), help_text="High is in every prompt, and wins conflicts."
    )
    agent_id = _choice("Agent", {})
    role = line_field("Agents with the role", "Any")
    tenant = line_field("Tenant", "Any")
    end_user = line_field("End user", "Any")
    is_global = SwitchField(label="Every project", help_text="A global rule takes no other filter.")

    title = line_field("Title", "Taken from the action")
    space_id = _choice("Space", {})
    kind = _choice("Kind", _named(spec.KINDS), help_text="Only a label. A pitfall is a mistake to avoid.")
    tier = _choice("Tier", _named(spec.TIERS), help_text="Core is never overridden.")
    status = _choice("Status", _named(["active", "inactive"]))
    conflicts_with = forms.Field(required=False, widget=LinksInput)
    compatible_with = forms.Field(required=False, widget=LinksInput)
    link_query = line_field("Conflicts with other rules", "Find a rule by its words")
    links_found_for = _hidden()  # the search whose results are on screen

    trial_message = line_field("Try a message", "Type what a customer might say")
    allow_difference = forms.BooleanField(label="Words and condition are meant to differ", required=False)
    agreed = _hidden()  # as JSON, the rule whose words and condition were last known to agree
    displaced = _hidden()  # as JSON, `Sync.displaced`
    touched = _hidden()  # the fields that were edited after the text, and before the server's answer to it
    scoped_for = _hidden()  # the space whose scope was last filled in
    rule_id = _hidden()
    call_id = _hidden()
    suggested_for = _hidden()  # the tools whose arguments are on offer
    backtested = _hidden()  # a digest of the rule whose backtest is on screen
    expected_version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self) -> None:
        super().__init__()
        self.fields |= control_fields()

    @property
    def when_step(self) -> DrawnStep:
        return draw_step(WHEN, self)

    @property
    def check_step(self) -> DrawnStep:
        return draw_step(CHECK_THAT, self)

    @property
    def show_trial_when(self) -> str:
        return show_when(WHEN, (kind for kind in WHEN.kinds if kind.reads_message))
