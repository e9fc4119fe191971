from django import forms
from django.http import HttpResponse

from naturali.core.actor import Can
from naturali.core.models import OWNER_LENGTH
from naturali.site.erase.services import erase_end_user, find_footprint
from naturali.web.forms import Form, service_errors
from naturali.web.pages import PageRequest, page, redirect_to, render_page


class EraseForm(Form):
    end_user = forms.CharField(
        label="Customer", max_length=OWNER_LENGTH, help_text="As their traces name them."
    )
    tenant = forms.CharField(
        required=False, max_length=OWNER_LENGTH, help_text="Their organisation, if traces name one."
    )


@page(Can.ADMINISTER)
def erase(request: PageRequest) -> HttpResponse:
    """Shows what would go, and erases only when that has been confirmed."""
    form = EraseForm(request.POST or None, initial=request.GET.dict())
    footprint = None
    if form.is_valid():
        footprint = find_footprint(request.actor, **form.cleaned_data)
        if "confirm" in request.POST:
            with service_errors(form):
                erase_end_user(actor=request.actor, **form.cleaned_data)
                return redirect_to(request, "erase:form", message="The customer was erased.")
    return render_page(
        request, "erase/form.html", {"title": "Erase a customer", "form": form, "footprint": footprint}
    )
