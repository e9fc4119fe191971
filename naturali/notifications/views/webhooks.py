from django.http import HttpResponse

from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.notifications.forms import WebhookForm
from naturali.notifications.models import Webhook
from naturali.notifications.selectors import recent_deliveries
from naturali.notifications.services import webhooks
from naturali.web import pages
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed, state_of
from naturali.web.pages import PageRequest, action, page


@page(Can.ADMINISTER)
def list_webhooks(request: PageRequest) -> HttpResponse:
    rows = pages.paginate(request, visible(Webhook, request.actor).order_by("created_at"))
    context = {"title": "Webhooks", "page": rows}
    return pages.render_page(request, "notifications/list.html", context)


@page(Can.ADMINISTER)
def new_webhook(request: PageRequest) -> HttpResponse:
    form = bind(request, WebhookForm)
    if form.is_valid():
        with service_errors(form):
            webhook = webhooks.create_webhook(actor=request.actor, fields=form.cleaned_data)
            return pages.redirect_to(request, "webhooks:detail", webhook.id, message="Webhook saved.")
    return pages.render_form(request, form, "New webhook", breadcrumbs=_trail(request))


@page(Can.ADMINISTER)
def show_webhook(request: PageRequest, webhook_id: str) -> HttpResponse:
    webhook = access(Webhook, request.actor, webhook_id)
    form = bind_edit(request, WebhookForm, initial=_initial(webhook))
    if form.is_valid():
        with service_errors(form):
            webhooks.update_webhook(
                actor=request.actor, webhook_id=webhook_id, fields=only_changed(form, form.cleaned_data)
            )
            return pages.redirect_to(request, "webhooks:detail", webhook_id, message="Webhook saved.")
    context = {
        "title": str(webhook),
        "breadcrumbs": _trail(request),
        "webhook": webhook,
        "form": form,
        "secret": webhooks.signing_secret(webhook),
        "deliveries": recent_deliveries(webhook),
    }
    return pages.render_page(
        request, "notifications/detail.html", context, fragment="notifications/_deliveries.html"
    )


@action(Can.ADMINISTER)
def send_test_event(request: PageRequest, webhook_id: str) -> HttpResponse:
    webhooks.send_test_event(actor=request.actor, webhook_id=webhook_id)
    return pages.redirect_to(request, "webhooks:detail", webhook_id, message="A test event is on its way.")


@page(Can.ADMINISTER)
def delete_webhook(request: PageRequest, webhook_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        webhooks.delete_webhook(actor=request.actor, webhook_id=webhook_id)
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


def _trail(request: PageRequest) -> list[tuple[str, str]]:
    return [pages.crumb(request, "Webhooks", "webhooks:list")]
