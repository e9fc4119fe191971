"""To the OpenID Connect provider and back."""

from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import Resolver404, resolve, reverse
from django.views.decorators.http import require_GET

from naturali.core import clock
from naturali.core.errors import Forbidden, Invalid, NotFound, ServiceError
from naturali.core.single_sign_on import SingleSignOn
from naturali.projects.forms.accounts import HandOverForm
from naturali.projects.services import identities, invitations
from naturali.projects.sso.claims import Person
from naturali.projects.views import sessions
from naturali.web.forms import bind
from naturali.web.pages import next_page, render_form

TIME_TO_CONFIRM = timedelta(minutes=10)
_WAITING = "sso_waiting"


@require_GET
def start(request: HttpRequest) -> HttpResponse:
    from naturali.projects.sso import provider  # Authlib is slow to load, and most servers never need it

    config, wanted = _config(), next_page(request)
    try:
        url = provider.begin(config, request, next_page=wanted, ask_again="again" in request.GET)
    except ServiceError as error:
        return _refusal(request, error, wanted)
    return HttpResponseRedirect(url)


@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    from naturali.projects.sso import provider

    config, wanted = _config(), ""
    try:
        wanted = provider.next_page_of(request)
        person = provider.finish(config, request)
    except ServiceError as error:
        return _refusal(request, error, wanted)
    account = identities.account_to_hand_over(config, person)
    if account is None or not account.api_keys.exists():
        return _enter(request, person, wanted)
    request.session.cycle_key()  # this session can now become the person's
    until = (clock.now() + TIME_TO_CONFIRM).timestamp()
    request.session[_WAITING] = {"person": asdict(person), "next": wanted, "until": until}
    return HttpResponseRedirect(reverse("sso-confirm"))


def confirm(request: HttpRequest) -> HttpResponse:
    """The first sign-in verifies an account and so ends its keys, unless the address's owner knows them."""
    config, waiting = _config(), request.session.get(_WAITING)
    if not waiting or waiting["until"] < clock.now().timestamp():
        return _refusal(request, Invalid("This sign-in was used already or took too long."), "")
    person = Person(**waiting["person"])
    form = bind(request, HandOverForm, user=identities.account_to_hand_over(config, person))
    if form.is_valid():
        del request.session[_WAITING]
        return _enter(request, person, waiting["next"], **form.cleaned_data)
    subtitle = f"From now on {person.email} signs in with {config.name}. Its password and other sessions end."
    return render_form(
        request, form, "Welcome", template="projects/accounts/entry.html", subtitle=subtitle, submit="Sign in"
    )


def _config() -> SingleSignOn:
    if settings.NATURALI_OIDC is None:
        raise NotFound("Single sign-on is not set up on this server.")
    return settings.NATURALI_OIDC


def _enter(request: HttpRequest, person: Person, wanted: str, *, keep_keys: bool = False) -> HttpResponse:
    destination = _past_invitation(wanted, person) or reverse("start")
    try:
        user = identities.sign_in(config=_config(), person=person, keep_keys=keep_keys)
    except ServiceError as error:
        return _refusal(request, error, wanted)
    sessions.start_without_password(request, user)
    if user.email != person.email:
        messages.warning(
            request,
            f"Your address here is still {user.email}, as another account has {person.email}. "
            "Whoever runs this server can free it.",
        )
    return HttpResponseRedirect(destination)


def _past_invitation(wanted: str, person: Person) -> str:
    """Signing in accepts the person's invitations, so the link of one leads on to its project."""
    with suppress(Resolver404, NotFound):
        route = resolve(urlsplit(wanted).path)
        if route.view_name == "invitation":
            invitation = invitations.find_invitation(route.kwargs["token"])
            if invitation.email == person.email:
                return reverse("overview:home", args=[invitation.project_id])
    return wanted


def _refusal(request: HttpRequest, error: ServiceError, wanted: str) -> HttpResponse:
    context = {
        "title": "Signing in did not work",
        "subtitle": error.message,
        # Otherwise the provider would silently send the same person again.
        "retry_url": sessions.provider_url(wanted, ask_again=isinstance(error, Forbidden)),
        "next": wanted,
    }
    return render(request, "projects/accounts/refused.html", context, status=error.status)
