from django import forms
from django.db.models import OuterRef, Q, Subquery
from django.db.models.fields.json import KT

from approvals.models import ApprovalQuerySet, Origin, Status
from naturali.core.search import every_word
from naturali.turns.models import Generation
from naturali.web.forms import Filters, MomentField

_COLUMNS = {"agent": "agent_id", "tool": "tool_name", "origin": "origin", "status": "status"}
_SEARCHED = (
    "end_user",
    "tenant",
    "tool_name",
    "requested_by",
    "reasoning",
    "resolution_reason",
    "resolved_by_name",
    # Asked for each item. Given a join, PostgreSQL reads every turn first.
    Subquery(Generation.objects.filter(pk=OuterRef("generation_id")).values("user_text")),
    KT("proposed_rule__action"),
    KT("edited_rule__action"),
)


class FilterForm(Filters):
    q = forms.CharField(required=False, max_length=200)
    agent = forms.CharField(required=False)
    tool = forms.CharField(required=False)
    origin = forms.ChoiceField(required=False, choices=Origin.choices)
    status = forms.ChoiceField(required=False, choices=Status.choices)

    @property
    def words(self) -> Q:
        """No index serves it."""
        return every_word(self.chosen.get("q", ""), *_SEARCHED, json_columns=["arguments"])

    def narrow(self, items: ApprovalQuerySet) -> ApprovalQuerySet:
        """By everything but the words."""
        chosen = self.chosen
        return items.filter(**{column: chosen[name] for name, column in _COLUMNS.items() if name in chosen})

    def apply(self, items: ApprovalQuerySet) -> ApprovalQuerySet:
        return self.narrow(items).filter(self.words)


class HistoryFilterForm(FilterForm):
    before = MomentField(required=False)  # where an earlier search stopped

    def narrow(self, items: ApprovalQuerySet) -> ApprovalQuerySet:
        if before := self.chosen.get("before"):
            items = items.filter(resolved_at__lt=before)
        return super().narrow(items)
