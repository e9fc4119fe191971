"""What reviewers tell each other about an item: a note, and that they have it open."""

from datetime import timedelta

from django.db import transaction

from approvals.arguments import masker_for
from approvals.models import NOTE_LENGTH, Approval, Note, Presence, Status
from approvals.selectors import access_approval
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.core.text import clean_text, require_text, shorten
from naturali.masking.stand_ins import without_fingerprints
from naturali.projects.audit import record_event

MAX_NOTES = 50
_RENEW_PRESENCE = timedelta(seconds=5)


@transaction.atomic
def leave_note(*, actor: Actor, approval_id: str, text: str) -> Approval:
    """Any reviewer may, also one who cannot decide it. Sending the same words twice leaves them once."""
    item = access_approval(actor, approval_id, Can.REVIEW, lock=True)
    if not clean_text(text).strip():
        raise Invalid("The note is empty.", field="text")
    text = masker_for(item).mask(require_text(text, field="text", limit=NOTE_LENGTH))
    text = without_fingerprints(text)  # with them, a few notes could try every security code
    if item.status != Status.PENDING or item.is_overdue:
        message = "This request no longer waits, so there is no next reviewer."
        raise Conflict(message, code="APPROVAL_ALREADY_RESOLVED")
    if any(last["by"] == actor.id and last["text"] == text for last in item.notes[-1:]):
        return item
    if len(item.notes) >= MAX_NOTES:
        raise Conflict(f"A request takes at most {MAX_NOTES} notes.", code="TOO_MANY_NOTES")
    name = shorten(actor.name, NAME_LENGTH)
    item.notes.append(Note(by=actor.id, name=name, at=clock.now().isoformat(), text=text))
    item.save(update_fields=["notes"])
    record_event(actor, "approval.note_added", item)
    return item


def mark_open(*, actor: Actor, approval_id: str) -> Approval:
    """The person has this card on screen, and so no longer the one before."""
    item = access_approval(actor, approval_id, Can.REVIEW)
    place = {"project_id": actor.project_id, "user_id": actor.id, "approval_id": item.id}
    if not Presence.objects.filter(**place, seen_at__gt=clock.now() - _RENEW_PRESENCE).exists():
        Presence.objects.bulk_create(
            [Presence(**place, seen_at=clock.now())],
            update_conflicts=True,
            unique_fields=["project", "user"],
            update_fields=["approval", "seen_at"],
        )
    return item
