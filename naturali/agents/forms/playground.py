from django import forms

from naturali.core.models import OWNER_LENGTH
from naturali.web.forms import Form, TextField


class MessageForm(Form):
    message = TextField(rows=2)
    end_user = forms.CharField(
        required=False,
        max_length=OWNER_LENGTH,
        initial="playground",
        empty_value="playground",
        help_text="Whose memories and rules apply.",
    )
    tenant = forms.CharField(required=False, max_length=OWNER_LENGTH, help_text="Their organisation, if any.")
