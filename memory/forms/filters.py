from typing import Any

from django import forms

from memory.models import Assertion
from naturali.web.forms import Form

_OUTCOME_LABELS = dict(Assertion.Outcome.choices) | {"superseded": "Replacement"}


class MemoryFilterForm(Form):
    q = forms.CharField(required=False)
    end_user = forms.CharField(required=False)
    retired = forms.BooleanField(required=False)


class LedgerFilterForm(Form):
    outcome = forms.ChoiceField(
        choices=[("", "Any outcome"), *_OUTCOME_LABELS.items()],
        required=False,
        widget=forms.Select({"aria-label": "Outcome"}),
    )
    mechanism = forms.ChoiceField(
        choices=[("", "Any writer"), *Assertion.Mechanism.choices],
        required=False,
        widget=forms.Select({"aria-label": "Writer"}),
    )
    rule_id = forms.CharField(required=False, widget=forms.HiddenInput)


def chosen_filters(filters: Form) -> dict[str, Any]:
    """The filters that are set. One that makes no sense is left out."""
    filters.full_clean()
    return {name: value for name, value in filters.cleaned_data.items() if value}
