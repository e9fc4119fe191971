from typing import Any

from django import forms
from django.db.models import TextField as TextColumn
from django.db.models.functions import Cast

from approvals.models import REASON_LENGTH, ApprovalQuerySet, Origin, Status
from naturali.core.search import every_word
from naturali.web.forms import Form, TextField
from wiki.engine.spec import RuleSpec

_SEARCHED = (
    "end_user",
    "tenant",
    "tool_name",
    "requested_by",
    "reasoning",
    "resolution_reason",
    "resolved_by_name",
    "generation__user_text",
    "proposed_rule__action",
    "edited_rule__action",
)
_CONDITIONS = {"when": "trigger", "cel": "check"}  # and the part of a rule that each belongs to
_FOLLOWS = "Change a limit here or in the words, and the other follows."


class Filters(Form):
    """Read from the address, so a value that makes no sense is dropped, not refused."""

    q = forms.CharField(required=False, max_length=200)
    agent = forms.CharField(required=False)
    tool = forms.CharField(required=False)
    origin = forms.ChoiceField(required=False, choices=Origin.choices)
    status = forms.ChoiceField(required=False, choices=Status.choices)

    @property
    def chosen(self) -> dict[str, str]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}

    def apply(self, items: ApprovalQuerySet) -> ApprovalQuerySet:
        chosen = self.chosen
        columns = {"agent": "agent_id", "tool": "tool_name", "origin": "origin", "status": "status"}
        items = items.filter(**{column: chosen[name] for name, column in columns.items() if name in chosen})
        if "q" not in chosen:
            return items
        found = every_word(chosen["q"], *_SEARCHED, json_columns=["arguments_text"])
        return items.alias(arguments_text=Cast("arguments", TextColumn())).filter(found)


class RejectForm(Form):
    reason = TextField(
        label="Why not?",
        rows=2,
        max_length=REASON_LENGTH,
        placeholder="For example: Refunds over $200 need a manager",
        error_messages={"required": "Give a reason. The agent is told it, and a rule can be made from it."},
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(auto_id="reject-%s", **options)


class CancelForm(Form):
    reason = TextField(
        label="Why should it not run?",
        rows=2,
        max_length=REASON_LENGTH,
        placeholder="For example: The customer found the parcel",
        error_messages={"required": "Give a reason. The agent is told it."},
    )


class RewordForm(Form):
    """A proposed rule, put in better words before it is accepted."""

    title = forms.CharField(max_length=200)
    action = TextField(label="What the agent is told", rows=3)
    when = TextField(label="Only for calls where", rows=1, mono=True, help_text=_FOLLOWS)
    cel = TextField(label="The call must satisfy", rows=1, mono=True, help_text=_FOLLOWS)
    allow_difference = forms.BooleanField(label="They are meant to differ", required=False)

    def __init__(self, spec: RuleSpec | None, **options: Any) -> None:
        self.rule = spec.to_json() if spec else {}
        conditions = {name: (self.rule.get(part) or {}).get(name) for name, part in _CONDITIONS.items()}
        super().__init__(auto_id="edit-%s", initial=self.rule | conditions, **options)
        for name, condition in conditions.items():
            if not condition or (self.is_bound and name not in self.data):
                del self.fields[name]
        self.offer_difference("allow_difference" in self.data)

    def offer_difference(self, is_offered: bool) -> None:
        """Only once the words and the condition have been found to differ."""
        widget = forms.CheckboxInput() if is_offered else forms.HiddenInput({"disabled": True})
        self.fields["allow_difference"].widget = widget

    @property
    def rule_fields(self) -> dict[str, Any]:
        fields = dict(self.cleaned_data)
        for name, part in _CONDITIONS.items():
            if name in fields:
                fields[part] = self.rule[part] | {name: fields.pop(name)}
        return fields
