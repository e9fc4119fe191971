from datetime import date

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from naturali.core.models import NAME_LENGTH
from naturali.traces.selectors.search import LIVE
from naturali.turns.models import Generation
from naturali.web.forms import Form, MomentField, TextField
from wiki.models import Firing

_SANE_DAYS = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2999, 12, 31))]


VERDICTS = [*Firing.Verdict.choices, ("prevented", "Stopped in time"), ("fired", "Any rule fired")]


SOURCES = [(LIVE, "Live turns"), ("observed", "Observed turns"), ("import", "Imports"), ("replay", "Replays")]


class FilterForm(Form):
    q = forms.CharField(label="Text", required=False, max_length=500)
    agent = forms.CharField(required=False)
    rule = forms.CharField(required=False)
    verdict = forms.ChoiceField(choices=VERDICTS, required=False)
    source = forms.ChoiceField(choices=SOURCES, required=False)
    end_user = forms.CharField(required=False)
    status = forms.ChoiceField(choices=Generation.Status, required=False)
    since = forms.DateField(label="From", required=False, validators=_SANE_DAYS)
    until = forms.DateField(label="To", required=False, validators=_SANE_DAYS)
    before = MomentField(required=False)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


SPARE_CALLS = 2


MAX_CALLS = 500


class TurnForm(Form):
    user_text = TextField(label="The user’s message", rows=3, required=False, strip=False)
    reply = TextField(label="The agent’s reply", rows=3, required=False, strip=False)


class CallForm(Form):
    name = forms.CharField(label="Tool", max_length=NAME_LENGTH)
    # Text, not checked as JSON: a model may have sent anything, and the rules must be shown coping with it.
    arguments = TextField(label="Arguments", mono=True, required=False, placeholder='{"order_id": "A-1"}')
    result = TextField(label="Result, if it is let through", mono=True, required=False)
    is_error = forms.BooleanField(label="The tool fails", required=False)


CallForms = forms.formset_factory(
    CallForm, extra=SPARE_CALLS, can_order=True, can_delete=True, can_delete_extra=False, max_num=MAX_CALLS
)
