from django import forms

from naturali.core.models import NAME_LENGTH
from naturali.notifications.models import DEFAULT_EVENTS, EVENTS_FOR_PEOPLE, Event
from naturali.web.forms import Form, SecretField, SwitchField


class WebhookForm(Form):
    url = forms.CharField(
        label="Address", help_text="Each event is a signed POST, tried again for about 17 hours."
    )
    events = forms.MultipleChoiceField(
        label="Send when", choices=Event.choices, initial=DEFAULT_EVENTS, widget=forms.CheckboxSelectMultiple
    )
    enabled = SwitchField(label="Send events", initial=True)


class NewSlackChannelForm(Form):
    url = SecretField(
        label="Webhook URL",
        help_text="Anybody who has it can post, so it is encrypted and never shown again.",
    )
    name = forms.CharField(
        label="Channel",
        max_length=NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "#approvals"}),
        help_text="Only a label for this page. The URL decides where messages go.",
    )
    events = forms.MultipleChoiceField(
        label="Post when",
        choices=[(event, Event(event).label) for event in EVENTS_FOR_PEOPLE],
        initial=EVENTS_FOR_PEOPLE,
        widget=forms.CheckboxSelectMultiple,
    )


class SlackChannelForm(NewSlackChannelForm):
    url = SecretField(
        label="Webhook URL", required=False, help_text="Leave it empty to keep the one that is saved."
    )
    enabled = SwitchField(label="Post messages")
