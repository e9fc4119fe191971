from typing import Any

from django import forms

from naturali.core.errors import Invalid
from naturali.core.tags import parse_tag_filters
from naturali.web.forms import Form, TextField


class TagsField(TextField):
    """One `key: value` a line."""

    def __init__(self) -> None:
        super().__init__(rows=2, required=False, help_text="Optional. One a line, as in “kind: preference”.")

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):  # it is what was typed
            return value
        return "\n".join(f"{key}: {text}" for key, text in value.items())

    def clean(self, value: Any) -> dict[str, str]:
        lines = [line for line in super().clean(value).split("\n") if line.strip()]
        try:
            tags = parse_tag_filters(lines)
        except Invalid:
            raise forms.ValidationError("Write each tag as key: value, on a line of its own.") from None
        return {key.strip(): text.strip() for key, text in tags.items()}

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class TaggedForm(Form):
    tags = TagsField()

    def clean(self) -> None:
        # Tags from the API may hold a colon or a line break, which would not survive being read back.
        if "tags" in self.initial and "tags" not in self.changed_data:
            self.errors.pop("tags", None)
            self.cleaned_data["tags"] = self.initial["tags"]
