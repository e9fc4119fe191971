from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from naturali.core.access import visible
from naturali.core.actor import Actor, Can, Role
from naturali.projects.models import Invitation
from naturali.projects.selectors import access_member, list_members
from naturali.projects.services import invitations, members
from naturali.site.links import invitation_url
from naturali.site.project_settings.roles import ROLE_HINTS, grantable_roles
from naturali.web.confirm import confirm
from naturali.web.forms import Cards, Form, bind, service_errors
from naturali.web.pages import (
    PageRequest,
    action,
    crumb,
    page,
    paginate,
    redirect_to,
    render_form,
    render_page,
)


class RoleForm(Form):
    role = forms.ChoiceField(initial=Role.REVIEWER, widget=Cards(ROLE_HINTS))

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        self.offer("role", grantable_roles(actor, invitations.PEOPLE_ROLES))


class InvitationForm(RoleForm):
    email = forms.EmailField()

    field_order = ["email", "role"]


@page()
def list_people(request: PageRequest) -> HttpResponse:
    actor, sent = request.actor, {}
    form = bind(request, InvitationForm, actor=actor)
    if form.is_bound:
        actor.require(Can.ADMINISTER)
    if form.is_valid():
        with service_errors(form):
            invitation, token = invitations.invite(actor=actor, **form.cleaned_data)
            sent = {"heading": f"Send this link to {invitation.email}.", "link": invitation_url(token)}
            form = InvitationForm(actor)
    context = {
        "title": "People",
        "form": form,
        "page": paginate(request, list_members(actor).filter(is_pending=False)),
        "changeable_roles": dict(grantable_roles(actor, Role)),
        "invitations": visible(Invitation, actor).order_by("-created_at"),  # pending members among them
    }
    return render_page(request, "settings/people.html", context | sent)


@page(Can.ADMINISTER)
def change_role(request: PageRequest, user_id: str) -> HttpResponse:
    member = access_member(request.actor, user_id)
    form = bind(request, RoleForm, actor=request.actor, initial={"role": member.role})
    if form.is_valid():
        with service_errors(form):
            members.change_role(actor=request.actor, user_id=user_id, **form.cleaned_data)
            return redirect_to(request, "settings:people", message="Role changed.")
    return render_form(request, form, f"Change the role of {member.user}", breadcrumbs=_trail(request))


@page(Can.ADMINISTER)
def remove_member(request: PageRequest, user_id: str) -> HttpResponse:
    user = access_member(request.actor, user_id).user

    def remove() -> HttpResponse:
        members.remove_member(actor=request.actor, user_id=user_id)
        if user == request.user:
            return redirect("projects")
        return redirect_to(request, "settings:people", message=f"{user} was removed.")

    consequence = (
        "They lose access to this project at once, and any invitations that they made are revoked. "
        "Their past decisions keep their name."
    )
    return confirm(
        request,
        remove,
        title=f"Remove {user}?",
        consequence=consequence,
        submit="Remove",
        breadcrumbs=_trail(request),
    )


@action(Can.ADMINISTER)
def revoke_invitation(request: PageRequest, invitation_id: str) -> HttpResponse:
    invitations.revoke_invitation(actor=request.actor, invitation_id=invitation_id)
    return redirect_to(request, "settings:people", message="Invitation revoked.")


def _trail(request: PageRequest) -> list[tuple[str, str]]:
    return [crumb(request, "People", "settings:people")]
