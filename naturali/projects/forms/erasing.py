from django import forms

from naturali.core.models import OWNER_LENGTH
from naturali.web.forms import Form


class EraseForm(Form):
    end_user = forms.CharField(
        label="Customer", max_length=OWNER_LENGTH, help_text="Exactly as their traces name them."
    )
    tenant = forms.CharField(
        required=False, max_length=OWNER_LENGTH, help_text="Their organisation, if traces name one."
    )
