from typing import Any

from django import forms

from naturali.web.forms import Form, TextField
from wiki.engine.spec import RuleSpec

_CONDITIONS = {"when": "trigger", "cel": "check"}  # and the part of a rule that each belongs to


_FOLLOWS = "Change a limit here or in the words, and the other follows."


class RewordForm(Form):
    """A proposed rule, put in better words before it is accepted."""

    title = forms.CharField(max_length=200)
    action = TextField(label="What the agent is told", rows=3)
    when = TextField(label="Only for calls where", rows=1, mono=True, help_text=_FOLLOWS)
    cel = TextField(label="The call must satisfy", rows=1, mono=True, help_text=_FOLLOWS)
    allow_difference = forms.BooleanField(label="They are meant to differ", required=False)

    def __init__(self, spec: RuleSpec | None, **options: Any) -> None:
        self.rule = spec.to_json() if spec else {}
        conditions = {name: self._condition(name) for name in _CONDITIONS}
        super().__init__(auto_id="edit-%s", initial=self.rule | conditions, **options)
        for name, condition in conditions.items():
            was_not_sent = self.is_bound and name not in self.data
            if not condition or was_not_sent:
                del self.fields[name]
        self.offer_difference("allow_difference" in self.data)

    def offer_difference(self, is_offered: bool) -> None:
        """Only once the words and the condition have been found to differ."""
        field = self.fields["allow_difference"]
        if is_offered:
            field.widget = forms.CheckboxInput()
        else:
            field.widget = forms.HiddenInput({"disabled": True})

    @property
    def rule_fields(self) -> dict[str, Any]:
        fields = dict(self.cleaned_data)
        for name, part in _CONDITIONS.items():
            if name in fields:
                fields[part] = self.rule[part] | {name: fields.pop(name)}
        return fields

    def _condition(self, name: str) -> str | None:
        part = self.rule.get(_CONDITIONS[name]) or {}
        return part.get(name)
