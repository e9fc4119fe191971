from django.conf import settings
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect

from naturali.core.access import visible
from naturali.core.actor import Can, Role
from naturali.projects.forms.access import InvitationForm, KeptKeysForm, RoleForm
from naturali.projects.forms.roles import grantable_roles
from naturali.projects.links import invitation_url
from naturali.projects.models import ApiKey, Invitation
from naturali.projects.selectors.projects import access_member, list_members
from naturali.projects.services import invitations, keys, members
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, facts, watch
from naturali.web.pages import (
    PageRequest,
    action,
    crumb,
    page,
    paginate,
    project_url,
    redirect_to,
    render_form,
    render_page,
)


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
        "provider_name": settings.NATURALI_OIDC and settings.NATURALI_OIDC.name,
        "page": paginate(request, list_members(actor).filter(is_pending=False)),
        "changeable_roles": dict(grantable_roles(actor, Role)),
        "invitations": visible(Invitation, actor).order_by("-created_at"),  # pending members among them
    }
    return render_page(request, "projects/settings/people.html", context | sent)


@page(Can.ADMINISTER)
def change_role(request: PageRequest, user_id: str) -> HttpResponse:
    actor, member = request.actor, access_member(request.actor, user_id)
    form = bind_edit(request, RoleForm, actor=actor, initial={"role": member.role})
    if form.is_valid():
        role = form.cleaned_data["role"]
        with service_errors(form):
            members.check_against_group(member, role)
            if members.is_demotion(member.role, role) and keys.keys_lost_by(actor, user_id, new_role=role):
                return HttpResponseRedirect(
                    f"{project_url(request, 'settings:member-demote', user_id)}?role={role}"
                )
            members.change_role(actor=actor, user_id=user_id, role=role)
            return redirect_to(request, "settings:people", message="Role changed.")
    subtitle = ""
    if members.is_held_by_group(member):
        subtitle = (
            f"Their role comes from the group “{member.group}” at your sign-in provider, so here you can only "
            "raise it. A role that you give stays when they leave the group."
        )
    title = f"Change the role of {member.user}"
    return render_form(request, form, title, subtitle=subtitle, breadcrumbs=_trail(request))


@page(Can.ADMINISTER)
def demote_member(request: PageRequest, user_id: str) -> HttpResponse:
    """The second step of a change of role that revokes keys."""
    actor, role = request.actor, request.GET.get("role", Role.VIEWER.value)
    user = access_member(actor, user_id).user
    invitations.check_grant(actor, role)
    lost = keys.keys_lost_by(actor, user_id, new_role=role)
    form = _bind_kept_keys(request, user_id, lost)
    if form.is_valid():
        with service_errors(form):
            members.change_role(actor=actor, user_id=user_id, role=role, **form.cleaned_data)
            return redirect_to(request, "settings:people", message="Role changed.")
    return _ask(request, form, f"Change the role of {user} to {role}?", submit="Change role")


@page(Can.ADMINISTER)
def remove_member(request: PageRequest, user_id: str) -> HttpResponse:
    actor, member = request.actor, access_member(request.actor, user_id)
    user = member.user
    form = _bind_kept_keys(request, user_id, keys.keys_lost_by(actor, user_id))
    if form.is_valid():
        with service_errors(form):
            members.remove_member(actor=actor, user_id=user_id, **form.cleaned_data)
            if user == request.user:
                return redirect("projects")
            return redirect_to(request, "settings:people", message=f"{user} was removed.")
    consequence = (
        "They lose access to this project at once, and any invitations that they made are revoked. "
        "Their past decisions keep their name."
    )
    if members.is_held_by_group(member):
        consequence += f" While they are in the group “{member.group}”, signing in brings them back."
    return _ask(request, form, f"Remove {user}?", subtitle=consequence, submit="Remove")


@action(Can.ADMINISTER)
def revoke_invitation(request: PageRequest, invitation_id: str) -> HttpResponse:
    invitations.revoke_invitation(actor=request.actor, invitation_id=invitation_id)
    return redirect_to(request, "settings:people", message="Invitation revoked.")


def _bind_kept_keys(request: PageRequest, user_id: str, lost: list[ApiKey]) -> KeptKeysForm:
    form = bind(request, KeptKeysForm, actor=request.actor, user_id=user_id, lost=lost)
    role = access_member(request.actor, user_id).role
    names = "\n".join(key.name for key in lost)
    watch(request, form, facts({"Role": role, "Keys that are revoked": names}))
    return form


def _ask(request: PageRequest, form: KeptKeysForm, title: str, **context: str) -> HttpResponse:
    return render_form(
        request,
        form,
        title,
        template="projects/settings/lost_keys.html",
        breadcrumbs=_trail(request),
        is_destructive=True,
        **context,
    )


def _trail(request: PageRequest) -> list[tuple[str, str]]:
    return [crumb(request, "People", "settings:people")]
