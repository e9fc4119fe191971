from django.contrib.auth.decorators import login_required
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from naturali.projects.forms.accounts import NameForm
from naturali.projects.selectors.projects import user_projects
from naturali.projects.services.projects import create_project
from naturali.web.forms import bind, service_errors
from naturali.web.pages import UserRequest, paginate, render_form, render_page


@login_required
def start(request: UserRequest) -> HttpResponse:
    projects = list(user_projects(request.user)[:2])
    if len(projects) == 1:
        return redirect("overview:home", projects[0].pk)
    return redirect("projects")


@login_required
def list_projects(request: UserRequest) -> HttpResponse:
    role = request.user.memberships.filter(project=OuterRef("pk")).values("role")
    projects = user_projects(request.user).annotate(role=Subquery(role)).order_by(Lower("name"), "pk")
    return render_page(
        request, "projects/accounts/projects.html", {"title": "Projects", "page": paginate(request, projects)}
    )


@login_required
def new_project(request: UserRequest) -> HttpResponse:
    form = bind(request, NameForm)
    if form.is_valid():
        with service_errors(form):
            return redirect("overview:home", create_project(user=request.user, fields=form.cleaned_data).pk)
    return render_form(
        request,
        form,
        "New project",
        subtitle="A project has its own agents, rules, memory and people. You will be its owner.",
        submit="Create project",
        breadcrumbs=[("Projects", reverse("projects"))],
    )
