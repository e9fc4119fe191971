from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect

from naturali.agents.models import Provider
from naturali.agents.selectors import default_provider
from naturali.agents.services.providers import set_default_provider
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.core.models import NAME_LENGTH
from naturali.projects.models import Project
from naturali.projects.services import projects
from naturali.web.forms import Form, Section, SwitchField, bind, named_choices, service_errors
from naturali.web.guard import bind_edit
from naturali.web.pages import PageRequest, crumb, page, redirect_to, render_form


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

    sections = [
        Section("Project", "What your team sees in the sidebar.", ["name"]),
        Section(
            "Background work",
            "A model judges whether rules were followed, extracts memories and words proposed rules.",
            ["default_ai_provider_id", "judge_sample_rate", "synthesis_adds_rules"],
        ),
        Section("Retention", "Older traces are deleted. Rules and memories stay.", ["trace_retention_days"]),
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


@page()
def edit_project(request: PageRequest) -> HttpResponse:
    form = bind_edit(request, ProjectForm, actor=request.actor, initial=_initial(request.project))
    if form.is_valid():
        with service_errors(form), transaction.atomic():
            fields = {name: form.cleaned_data[name] for name in form.changed_data}
            if "default_ai_provider_id" in fields:
                set_default_provider(actor=request.actor, provider_id=fields.pop("default_ai_provider_id"))
            projects.update_project(actor=request.actor, fields=fields)
            return redirect_to(request, "settings:general", message="Settings saved.")
    return render_form(request, form, "Settings", template="projects/settings/general.html")


def _initial(project: Project) -> dict[str, Any]:
    provider = default_provider(project.pk)
    return model_to_dict(project) | {
        "default_ai_provider_id": provider.pk if provider else "",
        "judge_sample_rate": Decimal(f"{project.judge_sample_rate * 100:g}"),
    }


@page(Can.OWN)
def delete_project(request: PageRequest) -> HttpResponse:
    form = bind(request, DeleteForm)
    if form.is_valid():
        if form.cleaned_data["name"] == request.project.name.strip():
            projects.delete_project(actor=request.actor)
            messages.success(request, f"“{request.project}” was deleted.")
            return redirect("projects")
        form.add_error("name", f"The project is named “{request.project}”.")
    return render_form(
        request,
        form,
        f"Delete “{request.project}”?",
        subtitle="Its agents, rules, memories, traces and keys go with it. This cannot be undone.",
        submit="Delete project",
        is_destructive=True,
        breadcrumbs=[crumb(request, "Settings", "settings:general")],
    )
