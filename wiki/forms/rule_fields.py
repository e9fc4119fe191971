"""The editor's inputs and their words. None is required here: the rule is judged as a whole."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from naturali.core.text import clean_text
from naturali.web.forms import Cards, Form, SwitchField, TextField
from wiki.editor.builder import Condition, Row
from wiki.editor.values import OWN_EVENT
from wiki.engine import spec
from wiki.engine.events import EVENTS

TRIGGERS = {
    "semantic": "Meaning",
    "keyword": "Words",
    "tool": "Tool call",
    "event": "Event",
    "always": "Always",
}
MODES = {"observe": "Observe", "instruct": "Instruct", "approve": "Ask a person", "block": "Block"}
LINKS = {"": "Not marked", "conflicts_with": "Conflicts", "compatible_with": "Compatible"}
# A stored rule's parts, by the names that the editor gives them.
PARTS = {
    "trigger": "When",
    "action": "Then",
    "check": "Check that",
    "mode": "Mode",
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
    "block": "The tool call is refused.",
}
_CHECKS = {
    "": "Nothing: a judge model or a person decides",
    "Before the tool call runs": {
        "called_before": "Another tool was called first",
        "user_agrees": "The user has given a clear yes",
        "user_says": "The user has said certain words",
        "at_most": "It has not been called too often",
        "expression": "The call meets a condition",
        "never": "It is never called",
    },
    "After the turn": {
        "calls": "The agent called a tool",
        "says": "The reply says something",
        "never_says": "The reply does not say something",
    },
}
_COUNTED_WITHIN = {
    "tenant": "Across all conversations",
    "end_user": "For each customer",
    "conversation": "In one conversation",
}
_PLACEHOLDER = "Always look up the order before issuing a refund."


class ConditionInput(forms.Widget):
    """Reads the builder's rows. templates/wiki/editor/_condition.html draws them."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Condition:
        if isinstance(data.get(name), Condition):
            return data[name]  # type: ignore[no-any-return]
        columns = (data.getlist(f"{name}_{column}") for column in ("field", "operator", "value"))
        rows = [Row(*(cell.strip() for cell in cells)) for cells in zip(*columns, strict=False)]
        return Condition(rows, data.get(f"{name}_joiner", "&&"), data.get(f"{name}_cel", "").strip())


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


def _line(label: str, placeholder: str = "", help_text: str = "", suggest: str = "") -> forms.CharField:
    attrs = {"placeholder": placeholder or False, "list": suggest or False, "autocomplete": "off"}
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.TextInput(attrs))


def _area(label: str, help_text: str = "", placeholder: str = "") -> TextField:
    return TextField(label=label, help_text=help_text, placeholder=placeholder, rows=2, required=False)


def _choice(label: str, choices: Mapping[str, Any], **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=dict(choices), required=False, **options)


def _named(values: Iterable[str]) -> dict[str, str]:
    return {value: value.capitalize() for value in values}


def _hidden() -> forms.CharField:
    return forms.CharField(required=False, widget=forms.HiddenInput)


def _condition(label: str) -> forms.Field:
    return forms.Field(label=label, required=False, widget=ConditionInput)


class RuleFields(Form):
    text = TextField(label="The rule, in your own words", rows=3, placeholder=_PLACEHOLDER, required=False)
    # The text that the fields were last in step with. If `text` differs, it is the newer of the two.
    synced_text = TextField(required=False)

    trigger_type = _choice("When", TRIGGERS, widget=forms.RadioSelect)
    topic = _line(
        "The situation",
        "the user asks about pricing",
        "It fires on messages that mean this, whatever their words.",
    )
    examples = _area("Should fire on", "Example messages, one a line.")
    counter_examples = _area("Should not fire on", "Messages that only sound alike.")
    phrases = _area(
        "The user mentions", "One word or phrase a line. “refund” also finds “Refunds”.", "refund"
    )
    tools = _line("The agent calls", "", "Commas for several, * for any.", "known-tools")
    except_tools = _line("Except", suggest="known-tools")
    when = _condition("Only if")
    event = _choice(
        "Event", {n: str(capfirst(w)) for n, w in EVENTS.items()} | {OWN_EVENT: "One of your own…"}
    )
    own_event = _line("Its name", "cart.abandoned", "As your application sends it with the turn.")

    action = _area("Then", placeholder="What the agent should do")

    check_type = _choice("Check that", _CHECKS)
    check_tools = _line("Tool", "", "With several, any one will do.", "known-tools")
    same_args = _line("For the same", "order_id", "If the names differ: order_id = id", "known-arguments")
    must_succeed = SwitchField(label="That call must have succeeded")
    result = _condition("And in its result")
    check_phrases = _area("Any of these words", "One word or phrase a line.")
    count = _line("At most this many times")
    per = _line("For each", "order_id", "Empty: every call of the tool counts.", "known-arguments")
    count_within = _choice("Counted", _COUNTED_WITHIN)
    period = _line("In the last", "30 days", "Empty: for ever.")
    count_failed = SwitchField(label="Failed attempts count too")
    cel = _condition("The call passes if")
    within = _choice("Within", {"conversation": "The conversation", "turn": "This turn"})

    mode = _choice("Mode", MODES, widget=Cards(_MODE_HINTS))
    priority = _choice(
        "Priority", _named(spec.PRIORITIES), help_text="High is in every prompt, and wins conflicts."
    )
    agent_id = _choice("Agent", {})
    role = _line("Agents with the role", "Any")
    tenant = _line("Tenant", "Any")
    end_user = _line("End user", "Any")
    is_global = SwitchField(label="Every project", help_text="A global rule takes no other filter.")

    title = _line("Title", "Taken from the action")
    space_id = _choice("Space", {})
    kind = _choice("Kind", _named(spec.KINDS), help_text="Only a label. A pitfall is a mistake to avoid.")
    tier = _choice("Tier", _named(spec.TIERS), help_text="Core is never overridden.")
    status = _choice("Status", _named(["active", "inactive"]))
    conflicts_with = forms.Field(required=False, widget=LinksInput)
    compatible_with = forms.Field(required=False, widget=LinksInput)
    link_query = _line("Conflicts with other rules", "Find a rule by its words")
    links_found_for = _hidden()  # the search whose results are on screen

    trial_message = _line("Try a message", "Type what a customer might say")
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
