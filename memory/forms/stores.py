from typing import Any

from django import forms

from memory.decision import Thresholds
from memory.models import Assertion
from memory.services.writing import MAX_CONTENT_LENGTH
from naturali.core.errors import Invalid
from naturali.core.models import NAME_LENGTH, OWNER_LENGTH
from naturali.core.tags import parse_tag_filters
from naturali.web.forms import Cards, Form, Section, TextField


class TagsField(TextField):
    """One `key: value` a line."""

    def __init__(self) -> None:
        super().__init__(rows=2, required=False, help_text="Optional. One a line, as in “kind: preference”.")

    def prepare_value(self, value: Any) -> Any:
        return (
            "\n".join(f"{key}: {text}" for key, text in value.items()) if isinstance(value, dict) else value
        )

    def clean(self, value: Any) -> dict[str, str]:
        try:
            tags = parse_tag_filters(filter(str.strip, super().clean(value).split("\n")))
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


def _threshold(label: str, default: float, help_text: str) -> forms.FloatField:
    widget = forms.NumberInput({"placeholder": f"{default:.2f}"})
    return forms.FloatField(
        label=label, required=False, min_value=0, max_value=1, widget=widget, help_text=help_text
    )


def _yes_or_no(question: str, *, no: tuple[str, str], yes: tuple[str, str]) -> forms.TypedChoiceField:
    """Each answer is a label and a line on what it means."""
    return forms.TypedChoiceField(
        label=question,
        choices=[("False", no[0]), ("True", yes[0])],
        coerce=lambda choice: choice == "True",
        required=False,
        initial=False,
        empty_value=False,  # type: ignore[arg-type]
        widget=Cards({"False": no[1], "True": yes[1]}),
    )


class StoreForm(TaggedForm):
    name = forms.CharField(max_length=NAME_LENGTH)
    description = TextField(rows=2, required=False)
    share_anonymous_turns = _yes_or_no(
        "Is this an assistant for just one person or team?",
        no=(
            "No, it talks to different people",
            "Such as customers. What a turn with no end user teaches stays in its own conversation.",
        ),
        yes=(
            "Yes, one person or team",
            "Every conversation recalls what turns with no end user have taught, earlier ones too.",
        ),
    )
    require_end_user = _yes_or_no(
        "Must every memory belong to an end user?",
        no=("No", "The store can also hold facts for everyone, such as your opening hours."),
        yes=("Yes", "Nothing is kept from a turn with no end user."),
    )
    duplicate_threshold = _threshold(
        "Skip a repeat from", Thresholds.duplicate, "A fact this alike is skipped, if it says nothing new."
    )
    supersede_threshold = _threshold(
        "Replace a memory from", Thresholds.supersede, "A fact this alike replaces one about the same thing."
    )
    sections = [
        Section("About", "What this store is for.", ["name", "description", "tags"]),
        Section(
            "Privacy",
            "A memory is recalled only for the end user whose turn it came from.",
            ["share_anonymous_turns", "require_end_user"],
        ),
        Section(
            "Similarity",
            "How alike two facts must be, from 0 to 1. The defaults suit most stores.",
            ["duplicate_threshold", "supersede_threshold"],
        ),
    ]


class MemoryChangeForm(TaggedForm):
    content = TextField(
        label="Fact", rows=3, max_length=MAX_CONTENT_LENGTH, help_text="One fact that stands alone."
    )
    field_order = ["content", "end_user", "tenant", "tags"]


class MemoryForm(MemoryChangeForm):
    end_user = forms.CharField(
        max_length=OWNER_LENGTH,
        required=False,
        help_text="Whose fact it is, as your application names them. Left empty, it is shared.",
    )
    tenant = forms.CharField(
        max_length=OWNER_LENGTH, required=False, help_text="Their organisation, if your turns name one."
    )


class MemoryFilter(Form):
    q = forms.CharField(required=False)
    end_user = forms.CharField(required=False)
    retired = forms.BooleanField(required=False)


class LedgerFilter(Form):
    outcome = forms.ChoiceField(
        choices=[
            ("", "Any outcome"),
            *(dict(Assertion.Outcome.choices) | {"superseded": "Replacement"}).items(),
        ],
        required=False,
        widget=forms.Select({"aria-label": "Outcome"}),
    )
    mechanism = forms.ChoiceField(
        choices=[("", "Any writer"), *Assertion.Mechanism.choices],
        required=False,
        widget=forms.Select({"aria-label": "Writer"}),
    )
    rule_id = forms.CharField(required=False, widget=forms.HiddenInput)


def chosen(filters: Form) -> dict[str, Any]:
    """The filters that are set. One that makes no sense is left out."""
    filters.full_clean()
    return {name: value for name, value in filters.cleaned_data.items() if value}
