from typing import Any

from django import forms

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.text import tidy
from naturali.web.forms import TextField, named_choices
from naturali.web.uploads import UploadForm
from wiki.models import Space
from wiki.transfer.files import MAX_CHARACTERS, too_long

_EXAMPLE = "- Get the customer's confirmation before cancelling.\n- Payments over $200 need a manager."


class ImportForm(UploadForm):
    """An upload becomes `content`. The preview sends the file or the pasted text back when it is confirmed."""

    upload_field = "file"
    max_bytes = 4 * MAX_CHARACTERS  # no character takes more than four
    too_large = too_long().message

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

    @property
    def awaits_a_look(self) -> bool:
        """Whether its file is read in an encoding that no preview has shown yet."""
        return self.text_file is not None and not self.is_encoding_settled

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        is_pasted = values.get("content", "").strip() and not values.get("file")
        if is_pasted:
            # The page may still have kept a file that was refused.
            self.text_file = None
            self.shows_encoding = False
        elif self.text_file and self.text_file.name.lower().endswith(".jsonl"):
            self.add_error("file", "This looks like a log. Bring it in under Traces → Import transcripts.")
        elif self.text_file:
            values.update(filename=self.text_file.name, content=tidy(self.text_file.text))
        elif not self.errors:
            self.add_error("file", "Choose a file, or paste its text below.")
        return values
