from typing import Any

from django import forms

from naturali.agents.models import Provider
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.core.models import NAME_LENGTH
from naturali.masking.kinds import KINDS
from naturali.web.forms import Form, Section, SwitchField, named_choices


class ProjectForm(Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    default_ai_provider_id = forms.ChoiceField(
        label="Default AI provider",
        required=False,
        help_text="Without one, rules that have no check stay unchecked.",
    )
    judge_sample_rate = forms.DecimalField(
        label="Turns to judge, in percent",
        min_value=0,
        max_value=100,
        help_text="Each judged turn costs one model call. Rules with a check are always decided, at no cost.",
    )
    synthesis_adds_rules = SwitchField(
        label="Let the nightly synthesis add rules without asking",
        help_text="Only instructions, and only from reviewers’ reasons. Otherwise they wait in Approvals.",
    )
    trace_retention_days = forms.IntegerField(
        label="Days to keep traces",
        required=False,
        min_value=1,
        help_text="Leave empty to keep them for good.",
    )
    masked_kinds = forms.MultipleChoiceField(
        label="Mask before storing",
        choices=list(KINDS.items()),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="A change applies to new turns. What is stored already stays as it is.",
    )

    sections = [
        Section("Project", "What your team sees in the sidebar.", ["name"]),
        Section(
            "Background work",
            "A model judges whether rules were followed, extracts memories and words proposed rules.",
            ["default_ai_provider_id", "judge_sample_rate", "synthesis_adds_rules"],
        ),
        Section("Retention", "Older traces are deleted. Rules and memories stay.", ["trace_retention_days"]),
        Section(
            "Masking",
            "Traces, conversations and approvals show a stand-in. The model and the tools get the real text.",
            ["masked_kinds"],
        ),
    ]

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        self.offer("default_ai_provider_id", [("", "None"), *named_choices(visible(Provider, actor))])
        for field in self.fields.values():
            field.disabled = not actor.can(Can.ADMINISTER)

    def clean_judge_sample_rate(self) -> float:
        return float(self.cleaned_data["judge_sample_rate"]) / 100


class DeleteForm(Form):
    name = forms.CharField(label="Type the project’s name to confirm")
