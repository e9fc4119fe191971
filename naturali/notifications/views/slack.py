from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse

from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.core.errors import Conflict, UpstreamError
from naturali.notifications.forms import NewSlackChannelForm, SlackChannelForm
from naturali.notifications.models import SlackChannel
from naturali.notifications.selectors import recent_deliveries
from naturali.notifications.services import slack
from naturali.web import pages
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import bind_edit, only_changed, state_of
from naturali.web.pages import PageRequest, action, page

_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


@page(Can.ADMINISTER)
def list_channels(request: PageRequest) -> HttpResponse:
    context = {
        "title": "Slack",
        "page": pages.paginate(request, visible(SlackChannel, request.actor).order_by("created_at")),
        "sends_email": bool(settings.EMAIL_HOST),
        "public_url": settings.NATURALI_PUBLIC_URL,
        "links_are_local": urlsplit(settings.NATURALI_PUBLIC_URL).hostname in _LOCAL_HOSTS,
    }
    return pages.render_page(request, "notifications/slack/list.html", context)


@page(Can.ADMINISTER)
def new_channel(request: PageRequest) -> HttpResponse:
    form = bind(request, NewSlackChannelForm)
    if form.is_valid():
        with service_errors(form):
            channel = slack.create_slack_channel(actor=request.actor, fields=form.cleaned_data)
            return _test_and_show(request, channel.pk)
    return pages.render_form(
        request,
        form,
        "Connect Slack",
        template="notifications/slack/new.html",
        submit="Save and send a test",
        breadcrumbs=_trail(request),
    )


@page(Can.ADMINISTER)
def show_channel(request: PageRequest, channel_id: str) -> HttpResponse:
    channel = access(SlackChannel, request.actor, channel_id)
    form = bind_edit(request, SlackChannelForm, initial=_initial(channel))
    if form.is_valid():
        fields = only_changed(form, form.cleaned_data)
        if not fields["url"]:
            del fields["url"]
        with service_errors(form):
            slack.update_slack_channel(actor=request.actor, channel_id=channel_id, fields=fields)
            return pages.redirect_to(request, "slack:detail", channel_id, message="Channel saved.")
    context = {
        "title": channel.name,
        "breadcrumbs": _trail(request),
        "channel": channel,
        "form": form,
        "has_address": slack.has_readable_address(channel),
        "deliveries": recent_deliveries(channel),
    }
    return pages.render_page(
        request, "notifications/slack/detail.html", context, fragment="notifications/_deliveries.html"
    )


@action(Can.ADMINISTER)
def send_test_message(request: PageRequest, channel_id: str) -> HttpResponse:
    return _test_and_show(request, channel_id)


@page(Can.ADMINISTER)
def delete_channel(request: PageRequest, channel_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        slack.delete_slack_channel(actor=request.actor, channel_id=channel_id)
        return pages.redirect_to(request, "slack:list", message="Channel disconnected.")

    channel = access(SlackChannel, request.actor, channel_id)
    return confirm(
        request,
        delete,
        title=f"Disconnect {channel}?",
        consequence="Naturali forgets the webhook URL and drops unsent messages. Remove it in Slack too.",
        breadcrumbs=_trail(request),
        state=state_of(SlackChannelForm(initial=_initial(channel))),
    )


def _test_and_show(request: PageRequest, channel_id: str) -> HttpResponse:
    try:
        slack.send_test_message(actor=request.actor, channel_id=channel_id)
    except (Conflict, UpstreamError) as refusal:
        messages.error(request, f"The test message was not posted. {refusal.message}")
    else:
        messages.success(request, "Slack took the test message. Look for it in the channel.")
    return pages.redirect_to(request, "slack:detail", channel_id)


def _initial(channel: SlackChannel) -> dict[str, object]:
    return {"name": channel.name, "events": channel.events, "enabled": channel.enabled}


def _trail(request: PageRequest) -> list[tuple[str, str]]:
    return [pages.crumb(request, "Slack", "slack:list")]
