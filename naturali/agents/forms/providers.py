from typing import Any

from django import forms

from naturali.agents.models import Provider
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH
from naturali.projects.models import Secret
from naturali.web.forms import Form, SecretField, Section, SwitchField, named_choices

NEW_KEY = "new"


class ProviderForm(Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    provider = forms.ChoiceField(label="Service", choices=Provider.Kind.choices)
    default_model = forms.CharField(help_text="As the service spells it. An agent may choose another.")
    base_url = forms.CharField(
        label="Address",
        required=False,
        help_text="Leave empty for the service’s usual address. For your own server it usually ends in /v1.",
    )
    secret_id = forms.ChoiceField(label="Key", required=False, initial=NEW_KEY)
    api_key = SecretField(
        label="API key", required=False, help_text="Stored encrypted, among the project’s secrets."
    )
    make_default = SwitchField(
        label="Use it for background work", help_text="Judging, extracting memories and wording rules."
    )

    sections = [
        Section(
            "Model",
            "The service that answers, and its model.",
            ["name", "provider", "default_model", "make_default"],
        ),
        Section("Connection", "You can test it once it is saved.", ["base_url", "secret_id", "api_key"]),
    ]
    show_when = {"api_key": f"secret_id={NEW_KEY}"}

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        stored = named_choices(visible(Secret, actor))
        self.offer("secret_id", [(NEW_KEY, "Paste a new key"), ("", "No key needed"), *stored])

    def clean_api_key(self) -> str:
        if self.cleaned_data.get("secret_id") != NEW_KEY:
            return ""
        if not self.cleaned_data["api_key"]:
            raise forms.ValidationError("Paste the key, or choose “No key needed” above.")
        return str(self.cleaned_data["api_key"])
