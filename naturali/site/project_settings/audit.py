"""The audit log, in sentences."""

from django.db.models import Q
from django.http import HttpResponse

from naturali.core.access import visible
from naturali.core.actor import Can
from naturali.projects.models import AuditEvent
from naturali.web.pages import PageRequest, page, paginate, render_page

_NOUNS = {"ai_provider": "AI provider", "api_key": "API key", "approval": "request"}
# Actions for which "<verb> the <noun>" would read badly. The target's name follows each.
_PHRASES = {
    "ai_provider.made_default": "set the default AI provider to",
    "invitation.accepted": "accepted the invitation for",
    "invitation.created": "invited",
    "invitation.revoked": "revoked the invitation for",
    "member.updated": "changed the role of",
}


@page(Can.ADMINISTER)
def list_events(request: PageRequest) -> HttpResponse:
    events = visible(AuditEvent, request.actor).order_by("-id")
    for word in request.GET.get("q", "").split()[:10]:
        events = events.filter(
            Q(actor_name__icontains=word) | Q(target_name__icontains=word) | Q(action__icontains=word)
        )
    shown = paginate(request, events)
    lines = [(event, _phrase(event.action), _details(event)) for event in shown]
    return render_page(request, "settings/audit.html", {"title": "Audit log", "page": shown, "lines": lines})


def _phrase(action: str) -> str:
    noun, _, verb = action.partition(".")
    return _PHRASES.get(action) or _spaced(f"{verb} the {_NOUNS.get(noun, noun)}")


def _details(event: AuditEvent) -> list[str]:
    return [
        f"Changed: {', '.join(map(_spaced, value))}"
        if name == "fields"
        else f"{_spaced(name).capitalize()}: {value}"
        for name, value in event.data.items()
        if value not in (None, "", []) and not name.endswith(("_id", "_ids"))
    ]


def _spaced(name: str) -> str:
    return name.removesuffix("_id").replace("_ids", "s").replace("_", " ")
