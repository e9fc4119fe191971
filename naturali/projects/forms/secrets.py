from django import forms

from naturali.core.models import NAME_LENGTH
from naturali.web.forms import Form, SecretField


class SecretForm(Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    value = SecretField(help_text="Stored encrypted, and never shown again.")


class SecretChangeForm(SecretForm):
    value = SecretField(label="New value", required=False, help_text="Leave empty to keep the stored value.")
