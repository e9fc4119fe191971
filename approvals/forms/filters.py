from django import forms
from django.db.models.fields.json import KT

from approvals.models import ApprovalQuerySet, Origin, Status
from naturali.core.search import every_word
from naturali.web.forms import Filters

_COLUMNS = {"agent": "agent_id", "tool": "tool_name", "origin": "origin", "status": "status"}
_SEARCHED = (
    "end_user",
    "tenant",
    "tool_name",
    "requested_by",
    "reasoning",
    "resolution_reason",
    "resolved_by_name",
    "generation__user_text",
    KT("proposed_rule__action"),
    KT("edited_rule__action"),
)


class FilterForm(Filters):
    q = forms.CharField(required=False, max_length=200)
    agent = forms.CharField(required=False)
    tool = forms.CharField(required=False)
    origin = forms.ChoiceField(required=False, choices=Origin.choices)
    status = forms.ChoiceField(required=False, choices=Status.choices)

    def apply(self, items: ApprovalQuerySet) -> ApprovalQuerySet:
        chosen = self.chosen
        for name, column in _COLUMNS.items():
            if name in chosen:
                items = items.filter(**{column: chosen[name]})
        if "q" not in chosen:
            return items
        return items.filter(every_word(chosen["q"], *_SEARCHED, json_columns=["arguments"]))
