"""Saying of a call in a trace that it should have been stopped, or of a reply what it should have been."""

from django.db import transaction

from approvals.models import REASON_LENGTH, REPLY_LENGTH, Flag
from approvals.readings.objection import can_flag
from approvals.services.model_rules import ask_model_later
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.db import Fields
from naturali.core.errors import Conflict, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.core.text import require_text, shorten
from naturali.projects.audit import record_event
from naturali.turns.masking import masker_of
from naturali.turns.models import Generation, ToolCall


@transaction.atomic
def flag_call(*, actor: Actor, call: ToolCall, reason: str) -> Flag:
    turn = _lock_turn(actor, call.generation_id)
    reason = require_text(reason, field="reason", limit=REASON_LENGTH)
    _require_whole(turn, code="CALL_CANNOT_BE_FLAGGED")
    flag, is_new = _keep_flag(actor, {"attempt": call}, {"reason": masker_of(turn).mask(reason)})
    if is_new:
        record_event(actor, "call.flagged", turn)
        ask_model_later(flag)
    return flag


@transaction.atomic
def flag_reply(*, actor: Actor, generation_id: str, reason: str = "", corrected_reply: str = "") -> Flag:
    """It takes a remark, the reply as it should have been, or both."""
    turn = _lock_turn(actor, generation_id)
    _require_whole(turn, code="REPLY_CANNOT_BE_FLAGGED")
    if not turn.output_text.strip():
        raise Conflict("This turn has no reply to correct.", code="REPLY_CANNOT_BE_FLAGGED")
    if corrected_reply.split() == turn.output_text.split():
        corrected_reply = ""
    words = {
        "reason": _optional_text(reason, field="reason", limit=REASON_LENGTH),
        "corrected_reply": _optional_text(corrected_reply, field="corrected_reply", limit=REPLY_LENGTH),
    }
    if not any(words.values()):
        raise Invalid("Say what was wrong, or change the reply to what it should have been.", field="reason")
    flag, is_new = _keep_flag(actor, {"reply_of": turn}, masker_of(turn).mask(words))
    if is_new:
        record_event(actor, "reply.flagged", turn)
    return flag


def _lock_turn(actor: Actor, generation_id: str) -> Generation:
    """Against an erasure."""
    return access(Generation, actor, generation_id, Can.REVIEW, lock=True)


def _require_whole(turn: Generation, *, code: str) -> None:
    if not can_flag(turn):
        message = "This turn was erased, or its agent deleted. Write the rule under Rules instead."
        raise Conflict(message, code=code)


def _optional_text(text: str, *, field: str, limit: int) -> str:
    if not any(map(str.isalnum, text)):
        return ""
    return require_text(text.replace("\r\n", "\n"), field=field, limit=limit)


def _keep_flag(actor: Actor, place: Fields, words: Fields) -> tuple[Flag, bool]:
    """The same words again give the same flag. Other words replace the actor's flag that led to no rule."""
    own = Flag.objects.filter(flagged_by=actor.id, **place)
    if same := own.filter(**words).first():
        return same, False
    own.filter(saved_rule_id="").delete()
    by = {"flagged_by": actor.id, "flagged_by_name": shorten(actor.name, NAME_LENGTH)}
    return Flag.objects.create(project_id=actor.project_id, **by, **place, **words), True
