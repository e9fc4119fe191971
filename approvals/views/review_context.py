"""What a card shows of the team: whom it waits for, who has approved, and their notes."""

from datetime import datetime
from typing import Any

from approvals.models import NOTE_LENGTH, Approval, Note, SignOff, Status
from approvals.routing import standing_of
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.text import canonical_json
from naturali.web import guard

ARGUMENTS, NOTES, BLOCKED = "Arguments", "Notes", "Blocked"


def review_card(actor: Actor, item: Approval) -> dict[str, Any]:
    context = {"notes": _with_times(item.notes), **_approvals(item, item.sign_offs)}
    if item.status != Status.PENDING:
        return context
    standing = standing_of(item)
    return context | {
        "standing": standing,
        **_approvals(item, standing.counted),
        "decidable": standing.admits(actor),
        "is_awaited": standing.awaits(actor),
        "takes_notes": actor.can(Can.REVIEW),
        "note_length": NOTE_LENGTH,
        "review_version": review_version(item),
    }


def review_state(actor: Actor, item: Approval) -> guard.State:
    """What colleagues can change, and an approver has to have read. One more approval is no such thing."""
    their_notes = [note["text"] for note in item.notes if note["by"] != actor.id]
    texts = {ARGUMENTS: canonical_json(item.reviewed_arguments), NOTES: repr(their_notes)}
    return guard.facts({label: digest(text) for label, text in texts.items()})


def review_version(item: Approval) -> str:
    """Changes with anything that a colleague does to the item."""
    times = [each["at"] for each in (*item.sign_offs, *item.notes)]
    return digest(repr([str(item.status), times]))[:12]


def describe_latest(item: Approval) -> str:
    """The last thing that happened to it, for someone whose card is older."""
    if item.status == Status.EXPIRED:
        return "This request has expired."
    if item.status != Status.PENDING:
        return f"{item.resolved_by_name} {item.status} this request."
    events = [(note["at"], f"{note['name']} left a note.") for note in item.notes]
    for each in item.sign_offs:
        did = "edited the arguments" if each["edited"] else "approved this"
        events.append((each["at"], f"{each['name']} {did}."))
    return max(events, default=("", "This request has changed."))[1]


def _approvals(item: Approval, counted: list[SignOff]) -> dict[str, Any]:
    """An editor is named even if their own approval does not count."""
    is_named = any(each["edited"] for each in counted)
    return {"sign_offs": _with_times(counted), "other_editor": "" if is_named else item.edited_by_name}


def _with_times(entries: list[SignOff] | list[Note]) -> list[dict[str, Any]]:
    return [{**each, "at": datetime.fromisoformat(each["at"])} for each in entries]
