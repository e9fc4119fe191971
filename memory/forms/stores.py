from django import forms

from memory.decision import Thresholds
from memory.forms.tags import TaggedForm
from naturali.core.models import NAME_LENGTH
from naturali.web.forms import Cards, Section, TextField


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
