"""One person's approval of a held call, which may need more than one."""

from typing import Any

from approvals.arguments import INVALID_EDIT, call_key, check_edit
from approvals.models import CALL_LIFETIME, SHORTEST_TIME_TO_RUN, Approval, SignOff
from approvals.routing import Standing
from approvals.services.releases import todays_ruling
from approvals.services.reviews import add_holding_rules
from naturali.core import clock
from naturali.core.actor import Actor
from naturali.core.errors import Conflict, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.core.text import canonical_json, shorten
from naturali.turns.models import Decision
from naturali.turns.stages import Ruling
from wiki.engine.wording import join_words
from wiki.models import ProceduralRule


class ArgumentsChanged(Conflict):
    default_code = "APPROVAL_CHANGED"


class AlreadyGiven(Conflict):
    default_code = "APPROVAL_ALREADY_GIVEN"


def require_arguments(item: Approval, expected: Any) -> None:
    if expected is not None and not _are_same(expected, item.reviewed_arguments):
        raise ArgumentsChanged("The arguments have been edited since you read them. Read them again.")


def sign_off(
    actor: Actor, item: Approval, standing: Standing, arguments: dict[str, Any] | None, reason: str
) -> None:
    """On the locked item, which the caller saves. An edit voids the approvals before it."""
    item.sign_offs = list(standing.sign_offs)  # without those of deleted keys, which may be given anew
    is_edit = _take_edit(actor, item, arguments)
    if not is_edit and not standing.awaits(actor):
        raise _adds_nothing(actor, item, standing)
    today = todays_ruling(item, item.reviewed_arguments)
    if today.decision == Decision.BLOCK and is_edit:
        raise _blocked_edit(today)
    add_holding_rules(item, today)
    if not _has_signed(actor, item):
        item.sign_offs.append(_signature(actor, is_edit, reason))


def adopt_arguments(item: Approval) -> None:
    """Once it has every approval: the call may now run with what they approved."""
    item.edited_arguments, item.pending_arguments = item.pending_arguments, None
    # An approval at the last minute still leaves time to run it, and none can be spent days later.
    least = min(item.expires_at - item.created_at, SHORTEST_TIME_TO_RUN)
    time_left = item.expires_at - clock.now()
    if not least <= time_left <= CALL_LIFETIME:
        item.expires_at = clock.now() + min(max(time_left, least), CALL_LIFETIME)


def reason_of(item: Approval) -> str:
    """The first that an approver gave. After an edit that is the editor's, which explains it to the agent."""
    return next((each["reason"] for each in item.sign_offs if each["reason"]), "")


def _take_edit(actor: Actor, item: Approval, arguments: dict[str, Any] | None) -> bool:
    if arguments is None and item.pending_arguments is not None:
        return False
    edited = check_edit(item, arguments)
    if _are_same(edited, item.pending_arguments):
        return False
    item.pending_arguments, item.sign_offs = edited, []
    item.edited_by_name = item.alias_key = ""
    if edited is not None:
        item.edited_by_name = shorten(actor.name, NAME_LENGTH)
        if item.generation:
            item.alias_key = call_key(item.generation, item.tool_name, edited)
    return True


def _are_same(one: Any, other: Any) -> bool:
    return canonical_json(one) == canonical_json(other)


def _has_signed(actor: Actor, item: Approval) -> bool:
    return any(each["by"] == actor.id for each in item.sign_offs)


def _signature(actor: Actor, is_edit: bool, reason: str) -> SignOff:
    signature = SignOff(
        by=actor.id,
        name=shorten(actor.name, NAME_LENGTH),
        kind=actor.kind,
        role=str(actor.role),
        at=clock.now().isoformat(),
        edited=is_edit,
        reason=reason,
    )
    if actor.kind == "user" and actor.key_id:
        signature["account_key_id"] = actor.key_id
    return signature


def _adds_nothing(actor: Actor, item: Approval, standing: Standing) -> AlreadyGiven:
    cause = "The approval that you could give has been given."
    if _has_signed(actor, item):
        cause = "You have already approved this request."
    return AlreadyGiven(f"{cause} It waits for {standing.waits_for}.")


def _blocked_edit(today: Ruling) -> Invalid:
    """It would be approved, and then never run."""
    titles = ProceduralRule.objects.filter(pk__in=today.rule_ids).values_list("title", flat=True)
    rules = join_words([f"the rule “{title}”" for title in titles], "and")
    message = f"With this edit the call is blocked by {rules}. {today.reason}"
    return Invalid(message, code=INVALID_EDIT, rule_ids=list(today.rule_ids))
