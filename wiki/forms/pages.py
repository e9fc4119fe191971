from typing import Any

from django import forms

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.models import NAME_LENGTH
from naturali.web.forms import Form, TextField, named_choices
from wiki.models import Page, Space


class PageForm(Form):
    title = forms.CharField(max_length=NAME_LENGTH)
    body = TextField(label="Text", rows=18, required=False, strip=False, help_text="Markdown works here.")
    space_id = forms.ChoiceField(label="Space")
    type = forms.ChoiceField(
        choices=[(type.value, type.label) for type in (Page.Type.NOTE, Page.Type.DOCUMENT)]
    )
    expected_version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        self.offer("space_id", named_choices(visible(Space, actor)))
