from typing import Any

from django import forms

from naturali.core.models import NAME_LENGTH
from naturali.core.text import shorten
from naturali.projects.models import User
from naturali.web.forms import Cards, Form, Section, SwitchField


def _password(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1000, help_text=help_text, widget=widget)


def _new_password(label: str) -> forms.CharField:
    return _password(label, "new-password", "At least 10 characters, and not a common password.")


class SignInForm(Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "username", "autofocus": True}))
    password = _password("Password", "current-password")


class HandOverForm(Form):
    """An account is being verified. Its keys end then, unless the address's owner knows them."""

    keep_keys = forms.BooleanField(label="I made this account’s API keys myself: keep them", required=False)

    def __init__(self, user: User | None, **options: Any) -> None:
        super().__init__(**options)
        keys = [] if user is None or user.is_verified else list(user.api_keys.order_by("created_at"))
        if not keys:
            del self.fields["keep_keys"]
            return
        listed = ", ".join(f"“{shorten(key.name, 30)}” (ends in {key.token_hint})" for key in keys)
        self.fields["keep_keys"].help_text = f"Otherwise these stop working: {listed}."


class NewAccountForm(Form):
    name = forms.CharField(
        label="Your name", max_length=NAME_LENGTH, help_text="Shown beside your decisions."
    )
    password = _new_password("Choose a password")


class PasswordForm(Form):
    current = _password("Current password", "current-password")
    password = _new_password("New password")

    sections = [Section("Password", "Changing it signs you out everywhere else.", ["current", "password"])]


class ProfileForm(Form):
    name = forms.CharField(required=False, max_length=NAME_LENGTH)
    theme = forms.ChoiceField(
        choices=User.Theme.choices,
        widget=Cards({"system": "Follows your device", "light": "Always light", "dark": "Always dark"}),
    )
    shortcuts_enabled = SwitchField(
        label="Single-key shortcuts", help_text="Such as A to approve. Press ? on any page to list them."
    )
    emails = forms.ChoiceField(
        label="Email me what waits for my decision",
        choices=User.Emails.choices,
        required=False,
        widget=Cards(
            {
                "at_once": "Each request, and one reminder before it expires",
                "digest": "Each morning, and one reminder before a request expires",
                "never": "I watch the queue or Slack",
            }
        ),
    )

    sections = [
        Section("Profile", "Your name is shown beside your decisions and in the audit log.", ["name"]),
        Section(
            "Preferences",
            "They follow you to every project and device.",
            ["theme", "shortcuts_enabled", "emails"],
        ),
    ]

    def clean_emails(self) -> str:
        return str(self.cleaned_data["emails"] or self.initial["emails"])


class NameForm(Form):
    name = forms.CharField(max_length=NAME_LENGTH)
