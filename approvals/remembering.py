"""The `remember_rule` tool. The wiki keeps what may take effect at once; the wider rule joins the queue."""

from typing import Any

from approvals.models import Approval, ApprovalQuerySet, Origin, Status
from approvals.rewordings import ANYONE, SAME_CUSTOMER, is_rewording, shared_words
from approvals.services.notes import HEARD, explain_proposal, heard_words
from approvals.services.proposals import file_proposal
from naturali.agents.models import Agent
from naturali.core.errors import Invalid
from naturali.turns.stages import BuiltinTool
from naturali.turns.turn import Turn
from wiki.services import remembering

MAX_WAITING = 50  # for one agent: customers must not be able to bury the queue
_REJECTIONS_READ = 1000
_REJECTIONS_COMPARED = 20  # the likeliest, as each is embedded


def _remember(turn: Turn, arguments: dict[str, Any]) -> dict[str, Any]:
    if _was_turned_down(turn, arguments["text"]):
        raise Invalid("This was not kept: a person has turned it down before. Do not try other words.")
    remembered = remembering.remember_rule(turn, arguments["text"])
    item = _propose(turn, remembered.proposal, arguments["text"]) if remembered.proposal else None
    if not (item or remembered.rule_id):
        raise Invalid(
            "This was not kept: it is a rule already, was turned down before, or too many are waiting."
        )
    message = remembered.message
    if remembered.proposal and not item:
        message = "Noted as this customer's preference. It changes no policy."
    return {
        "message": message,
        "rule_id": remembered.rule_id or None,
        "approval_id": item.id if item else None,
    }


def _propose(turn: Turn, fields: dict[str, Any], text: str) -> Approval | None:
    if _proposals_of(turn).waiting().count() >= MAX_WAITING:
        return None
    reasoning = explain_proposal(text)
    return file_proposal(
        actor=turn.actor, fields=fields, reasoning=reasoning, agent=turn.agent, generation=turn.generation
    )


def _was_turned_down(turn: Turn, text: str) -> bool:
    if turn.agent and turn.agent.rule_writing == Agent.RuleWriting.DIRECT:
        return False
    rejected = _proposals_of(turn).filter(status=Status.REJECTED, reasoning__startswith=HEARD)
    latest = rejected.order_by("-resolved_at").only("reasoning", "conversation_id", "end_user", "tenant")
    earlier = [(_is_same_customer(item, turn), heard_words(item)) for item in latest[:_REJECTIONS_READ]]
    earlier.sort(key=lambda pair: pair[0] + shared_words(text, pair[1]), reverse=True)
    return any(
        is_rewording(text, words, SAME_CUSTOMER if is_theirs else ANYONE)
        for is_theirs, words in earlier[:_REJECTIONS_COMPARED]
    )


def _is_same_customer(item: Approval, turn: Turn) -> bool:
    generation = turn.generation
    if generation.end_user:
        return (item.end_user, item.tenant) == (generation.end_user, generation.tenant)
    return item.conversation_id is not None and item.conversation_id == generation.conversation_id


def _proposals_of(turn: Turn) -> ApprovalQuerySet:
    return Approval.objects.filter(project_id=turn.project_id, agent=turn.agent, origin=Origin.RULE_PROPOSAL)


REMEMBER_RULE = BuiltinTool(
    remembering.TOOL_NAME, remembering.TOOL_DESCRIPTION, remembering.TOOL_PARAMETERS, _remember
)
