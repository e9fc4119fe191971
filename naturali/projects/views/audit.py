"""The audit log, in sentences."""

from typing import Any

from django.http import HttpResponse

from naturali.core.access import visible
from naturali.core.actor import Can
from naturali.core.search import every_word
from naturali.projects.models import AuditEvent
from naturali.web.pages import PageRequest, page, paginate, render_page

_NOUNS = {"ai_provider": "AI provider", "api_key": "API key", "approval": "request"}
# Actions for which "<verb> the <noun>" would read badly. The target's name follows each.
_PHRASES = {
    "ai_provider.made_default": "set the default AI provider to",
    "approval.note_added": "left a note on the request",
    "approval.partly_approved": "gave one of the approvals for",
    "approval.reopened": "sent back for more approvals the call to",
    "approval.outcome_recorded": "recorded the outcome of a call to",
    "call.flagged": "said that a call should have been stopped, in the turn",
    "demo.played": "played sample conversations in",
    "end_user.erased": "erased a customer from",
    "generation.memories_undone": "undid the memories written by the turn",
    "invitation.accepted": "accepted an invitation, and joined as",
    "invitation.created": "invited",
    "invitation.revoked": "revoked the invitation for",
    "member.updated": "changed the role of",
    "memory_rule.undone": "undid what was written by the memory rule",
    "memory_store.imported": "imported memories into",
    "rule.cases_changed": "changed the cases of the rule",
    "rule.save_undone": "undid saving the rule",
    "rule.verdict_corrected": "corrected a verdict on the rule",
}


@page(Can.ADMINISTER)
def list_events(request: PageRequest) -> HttpResponse:
    found = every_word(request.GET.get("q", ""), "actor_name", "target_name", "action")
    shown = paginate(request, visible(AuditEvent, request.actor).filter(found).order_by("-id"))
    lines = [(event, _phrase(event.action), _details(event)) for event in shown]
    return render_page(
        request, "projects/settings/audit.html", {"title": "Audit log", "page": shown, "lines": lines}
    )


def _phrase(action: str) -> str:
    noun, _, verb = action.partition(".")
    return _PHRASES.get(action) or _spaced(f"{verb} the {_NOUNS.get(noun, noun)}")


def _details(event: AuditEvent) -> list[str]:
    return [_detail(name, value) for name, value in event.data.items() if _is_worth_showing(name, value)]


def _is_worth_showing(name: str, value: Any) -> bool:
    is_empty = value is False or value in (None, "", [])  # a count of 0 is shown
    return not is_empty and not name.endswith(("_id", "_ids"))


def _detail(name: str, value: Any) -> str:
    if name == "fields":
        return f"Changed: {', '.join(map(_spaced, value))}"
    label = _spaced(name).capitalize()
    return label if value is True else f"{label}: {value}"


def _spaced(name: str) -> str:
    return name.removesuffix("_id").replace("_ids", "s").replace("_", " ")
