from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.notifications import services
from naturali.notifications.emails import find_reader
from naturali.notifications.forms import WebhookForm
from naturali.notifications.models import Webhook
from naturali.projects.services.accounts import update_account
from naturali.web import pages
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed, state_of
from naturali.web.pages import PageRequest, action, page


@page(Can.ADMINISTER)
def list_webhooks(request: PageRequest) -> HttpResponse:
    webhooks = pages.paginate(request, visible(Webhook, request.actor).order_by("created_at"))
    context = {"title": "Webhooks", "page": webhooks, "sends_email": bool(settings.EMAIL_HOST)}
    return pages.render_page(request, "notifications/list.html", context)


@page(Can.ADMINISTER)
def new_webhook(request: PageRequest) -> HttpResponse:
    form = bind(request, WebhookForm)
    if form.is_valid():
        with service_errors(form):
            webhook = services.create_webhook(actor=request.actor, fields=form.cleaned_data)
            return pages.redirect_to(request, "webhooks:detail", webhook.id, message="Webhook saved.")
    return pages.render_form(request, form, "New webhook", breadcrumbs=_trail(request))


@page(Can.ADMINISTER)
def show_webhook(request: PageRequest, webhook_id: str) -> HttpResponse:
    webhook = access(Webhook, request.actor, webhook_id)
    form = bind_edit(request, WebhookForm, initial=_initial(webhook))
    if form.is_valid():
        with service_errors(form):
            services.update_webhook(
                actor=request.actor, webhook_id=webhook_id, fields=only_changed(form, form.cleaned_data)
            )
            return pages.redirect_to(request, "webhooks:detail", webhook_id, message="Webhook saved.")
    context = {
        "title": str(webhook),
        "breadcrumbs": _trail(request),
        "webhook": webhook,
        "form": form,
        "secret": services.signing_secret(webhook),
        "deliveries": webhook.deliveries.defer("data").order_by("-created_at")[:20],
    }
    return pages.render_page(
        request, "notifications/detail.html", context, fragment="notifications/_deliveries.html"
    )


@action(Can.ADMINISTER)
def send_test_event(request: PageRequest, webhook_id: str) -> HttpResponse:
    services.send_test_event(actor=request.actor, webhook_id=webhook_id)
    return pages.redirect_to(request, "webhooks:detail", webhook_id, message="A test event is on its way.")


@page(Can.ADMINISTER)
def delete_webhook(request: PageRequest, webhook_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        services.delete_webhook(actor=request.actor, webhook_id=webhook_id)
        return pages.redirect_to(request, "webhooks:list", message="Webhook deleted.")

    webhook = access(Webhook, request.actor, webhook_id)
    return confirm(
        request,
        delete,
        title=f"Delete the webhook to {webhook}?",
        consequence="Events that have not been delivered yet are dropped.",
        breadcrumbs=_trail(request),
        state=state_of(WebhookForm(initial=_initial(webhook))),
    )


def _initial(webhook: Webhook) -> dict[str, object]:
    return {name: getattr(webhook, name) for name in WebhookForm.base_fields}


def stop_emails(request: HttpRequest, token: str) -> HttpResponse:
    """Without signing in, as the mailbox may not belong to whoever holds the account."""
    user, form = find_reader(token), bind(request, forms.Form)
    if form.is_valid():
        update_account(user=user, fields={"emails_enabled": False})
        context = {"title": "Emails stopped", "subtitle": f"Naturali no longer writes to {user.email}."}
        return pages.render_page(request, "notifications/stopped.html", context)
    subtitle = f"Naturali writes to {user.email} when something waits for review."
    return pages.render_form(
        request,
        form,
        "Stop these emails?",
        template="projects/accounts/entry.html",
        subtitle=subtitle,
        submit="Stop them",
    )


def _trail(request: PageRequest) -> list[tuple[str, str]]:
    return [pages.crumb(request, "Webhooks", "webhooks:list")]
