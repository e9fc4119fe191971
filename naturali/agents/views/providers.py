from itertools import count
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Count
from django.forms.models import model_to_dict
from django.http import HttpResponse

from naturali.agents.models import Provider
from naturali.agents.selectors import default_provider
from naturali.agents.services import providers
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import UpstreamError
from naturali.core.models import NAME_LENGTH
from naturali.projects.models import Secret
from naturali.projects.services.secrets import create_secret
from naturali.web.confirm import confirm
from naturali.web.forms import Form, SecretField, Section, SwitchField, bind, named_choices, service_errors
from naturali.web.guard import bind_edit, state_of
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

NEW_KEY = "new"


class ProviderForm(Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    provider = forms.ChoiceField(label="Service", choices=Provider.Kind.choices)
    default_model = forms.CharField(help_text="As the service spells it. An agent may choose another.")
    base_url = forms.CharField(
        label="Address",
        required=False,
        help_text="Leave empty for the service’s usual address. For your own server it usually ends in /v1.",
    )
    secret_id = forms.ChoiceField(label="Key", required=False, initial=NEW_KEY)
    api_key = SecretField(
        label="API key", required=False, help_text="Stored encrypted, among the project’s secrets."
    )
    make_default = SwitchField(
        label="Use it for background work", help_text="Judging, extracting memories and wording rules."
    )

    sections = [
        Section(
            "Model",
            "Any service with an OpenAI-compatible API.",
            ["name", "provider", "default_model", "make_default"],
        ),
        Section("Connection", "You can test it once it is saved.", ["base_url", "secret_id", "api_key"]),
    ]
    show_when = {"api_key": f"secret_id={NEW_KEY}"}

    def __init__(self, actor: Actor, **options: Any) -> None:
        super().__init__(**options)
        stored = named_choices(visible(Secret, actor))
        self.offer("secret_id", [(NEW_KEY, "Paste a new key"), ("", "No key needed"), *stored])

    def clean_api_key(self) -> str:
        if self.cleaned_data.get("secret_id") != NEW_KEY:
            return ""
        if not self.cleaned_data["api_key"]:
            raise forms.ValidationError("Paste the key, or choose “No key needed” above.")
        return str(self.cleaned_data["api_key"])


@page(Can.ADMINISTER)
def list_providers(request: PageRequest) -> HttpResponse:
    rows = visible(Provider, request.actor).annotate(agent_count=Count("agents")).order_by("name")
    return render_page(
        request, "agents/providers.html", {"title": "AI providers", "page": paginate(request, rows)}
    )


@page(Can.ADMINISTER)
def new_provider(request: PageRequest) -> HttpResponse:
    initial = {"make_default": default_provider(request.project.pk) is None}
    form = bind(request, ProviderForm, actor=request.actor, initial=initial)
    return _provider_form(request, form, None, "New AI provider")


@page(Can.ADMINISTER)
def edit_provider(request: PageRequest, provider_id: str) -> HttpResponse:
    provider = access(Provider, request.actor, provider_id)
    form = bind_edit(request, ProviderForm, actor=request.actor, initial=_initial(provider))
    return _provider_form(request, form, provider, provider.name)


def _initial(provider: Provider) -> dict[str, Any]:
    own = {"secret_id": provider.secret_id or "", "make_default": provider.is_default}
    return model_to_dict(provider) | own


def _provider_form(
    request: PageRequest, form: ProviderForm, provider: Provider | None, title: str
) -> HttpResponse:
    if form.is_valid():
        with service_errors(form):
            _save(request.actor, provider, **form.cleaned_data)
            return redirect_to(request, "settings:providers", message="Provider saved.")
    return render_form(request, form, title, breadcrumbs=_trail(request))


@transaction.atomic
def _save(
    actor: Actor, existing: Provider | None, *, api_key: str, make_default: bool, **fields: Any
) -> None:
    secret_id = _store_key(actor, fields["name"], api_key) if api_key else fields["secret_id"]
    fields["secret_id"] = secret_id or None
    if existing:
        saved = providers.update_provider(actor=actor, provider_id=existing.pk, fields=fields)
    else:
        saved = providers.create_provider(actor=actor, fields=fields)
    if make_default != saved.is_default:
        providers.set_default_provider(actor=actor, provider_id=saved.pk if make_default else None)


def _store_key(actor: Actor, provider_name: str, value: str) -> str:
    taken = set(visible(Secret, actor).values_list("name", flat=True))
    names = (f"{provider_name[:150]} key" + (f" {number}" if number > 1 else "") for number in count(1))
    name = next(name for name in names if name not in taken)
    return create_secret(actor=actor, fields={"name": name, "value": value}).pk


@action(Can.ADMINISTER)
def try_provider(request: PageRequest, provider_id: str) -> HttpResponse:
    context = {"title": "Test connection", "breadcrumbs": _trail(request)}
    try:
        context["answer"] = providers.try_provider(actor=request.actor, provider_id=provider_id)
    except UpstreamError as error:
        context["problem"] = error.message
    return render_page(request, "agents/provider_test.html", context, fragment="agents/_provider_test.html")


@page(Can.ADMINISTER)
def delete_provider(request: PageRequest, provider_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        providers.delete_provider(actor=request.actor, provider_id=provider_id)
        return redirect_to(request, "settings:providers", message="Provider deleted.")

    provider = access(Provider, request.actor, provider_id)
    title, state = (
        f"Delete the provider “{provider}”?",
        state_of(ProviderForm(request.actor, initial=_initial(provider))),
    )
    consequence = "Its key stays among the project’s secrets."
    return confirm(
        request, delete, title=title, consequence=consequence, breadcrumbs=_trail(request), state=state
    )


def _trail(request: PageRequest) -> list[tuple[str, str]]:
    return [crumb(request, "AI providers", "settings:providers")]
