from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect

from naturali.agents.selectors import default_provider
from naturali.agents.services.providers import set_default_provider
from naturali.core.actor import Can
from naturali.projects.forms.projects import DeleteForm, ProjectForm
from naturali.projects.models import Project
from naturali.projects.services import projects
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit
from naturali.web.pages import PageRequest, crumb, page, redirect_to, render_form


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
