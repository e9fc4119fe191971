from typing import Any

from django import forms

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.decoding import decode, tidy
from naturali.core.errors import Invalid
from naturali.web.forms import Form, TextField, named_choices
from wiki.models import Space
from wiki.transfer.files import MAX_CHARACTERS, too_long

_EXAMPLE = "- Always verify order status before issuing a refund.\n- Refunds over $200 need a manager."


class ImportForm(Form):
    """An upload becomes `content`, which the preview sends back when the rules are confirmed."""

    file = forms.FileField(
        required=False,
        help_text="A policy in Markdown or plain text, a CSV file, or a YAML export from Naturali.",
    )
    content = TextField(label="Or paste it", rows=8, required=False, strip=False, placeholder=_EXAMPLE)
    filename = forms.CharField(required=False, widget=forms.HiddenInput)
    space = forms.ChoiceField(label="Add to", required=False)
    include_retired = forms.BooleanField(
        label="Also bring back rules that were deleted, superseded or edited here", required=False
    )

    def __init__(self, *, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        self.offer("space", [("", "The usual space for rules"), *named_choices(visible(Space, actor))])

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if upload := values.get("file"):
            try:
                # No character takes more than four bytes, so a longer file is refused for its length.
                if upload.size > 4 * MAX_CHARACTERS:
                    raise too_long()
                values |= {"filename": upload.name, "content": tidy(decode(upload.read()))}
            except Invalid as error:
                self.add_error("file", error.message)
        elif not self.errors and not values["content"].strip():
            self.add_error("file", "Choose a file, or paste its text below.")
        return values
