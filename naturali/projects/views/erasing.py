from typing import Any

from django.http import HttpResponse

from naturali.core.actor import Can
from naturali.projects.forms.erasing import EraseForm
from naturali.projects.selectors.erasing import find_footprints
from naturali.projects.services.erasing import erase_end_user
from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, page, redirect_to, render_page
from wiki.models import ProceduralRule


@page(Can.ADMINISTER)
def erase(request: PageRequest) -> HttpResponse:
    """Shows what would go, and erases only when that has been confirmed."""
    form = bind(request, EraseForm, initial=request.GET.dict())
    context: dict[str, Any] = {"title": "Erase a customer", "form": form}
    if form.is_valid() and "confirm" in request.POST:
        with service_errors(form):
            erasure = erase_end_user(actor=request.actor, **form.cleaned_data)
            if not (erasure.other_tenants or erasure.rules_to_review):
                return redirect_to(request, "erase:form", message="The customer was erased.")
            context["erased"] = True  # and stay, to show what is left
            context["rules"] = ProceduralRule.objects.filter(pk__in=erasure.rules_to_review)
    if form.is_valid():
        found = find_footprints(request.actor, form.cleaned_data["end_user"])
        footprint = found.pop(form.cleaned_data["tenant"], None)
        context |= {"asked": form.cleaned_data, "footprint": footprint, "namesakes": found.values()}
    return render_page(request, "projects/erasing/form.html", context)
