from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse

from naturali.core.actor import Can
from naturali.core.errors import ServiceError
from naturali.core.text import shorten
from naturali.plugin_host import example, selectors, services
from naturali.plugin_host.running import run_callback
from naturali.web.pages import PageRequest, action, page, redirect_to, render_page
from wiki.models import Page
from wiki.selectors.rules import from_source, visible_rules

TOAST_LENGTH = 300


@page()
def list_plugins(request: PageRequest) -> HttpResponse:
    """Everybody may look, since a plugin's buttons are here. Only admins see those that are not running."""
    listings = selectors.list_plugins(request.actor)
    if not request.actor.can(Can.ADMINISTER):
        listings = [each for each in listings if each.enabled and not each.plugin.load_error]
    rules = from_source(visible_rules(request.actor), "plugin").filter(status=Page.Status.ACTIVE)
    context = {
        "title": "Plugins",
        "listings": listings,
        "rule_counts": dict(rules.values_list("source").annotate(Count("pk"))),
        "api_url": f"{settings.NATURALI_PUBLIC_URL}/v1/projects/{request.project.pk}",
        "install_command": example.install_command(),
    }
    return render_page(request, "plugin_host/list.html", context)


@action(Can.ADMINISTER)
def switch(request: PageRequest, plugin_id: str, enabled: bool) -> HttpResponse:
    services.switch_plugin(actor=request.actor, plugin_id=plugin_id, enabled=enabled)
    outcome = "is on" if enabled else "is off. Its rules and agents stay"
    return redirect_to(request, "plugins:list", message=f"{plugin_id} {outcome}.")


@action(Can.ADMINISTER)
def clear_failures(request: PageRequest, plugin_id: str) -> HttpResponse:
    services.clear_failures(actor=request.actor, plugin_id=plugin_id)
    return redirect_to(request, "plugins:list")


@action(Can.READ)
def press_button(request: PageRequest, plugin_id: str, name: str) -> HttpResponse:
    try:
        said = run_callback(request.actor, plugin_id, name)
    except ServiceError as error:
        messages.error(request, shorten(error.message, TOAST_LENGTH))
    else:
        messages.success(request, shorten(str(said or "Done."), TOAST_LENGTH))
    return redirect_to(request, "plugins:list")
