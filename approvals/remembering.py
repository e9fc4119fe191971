"""The `remember_rule` tool. The wiki keeps what may take effect at once; the wider rule joins the queue."""

from typing import Any

from approvals.models import Approval, Origin
from approvals.services.proposals import file_proposal
from naturali.core.errors import Invalid
from naturali.turns.stages import BuiltinTool
from naturali.turns.turn import Turn
from wiki import remember

MAX_WAITING = 50  # for one agent: customers must not be able to bury the queue


def _remember(turn: Turn, arguments: dict[str, Any]) -> dict[str, Any]:
    remembered = remember.remember_rule(turn, arguments["text"])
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
    proposals = Approval.objects.filter(
        project_id=turn.project_id, agent=turn.agent, origin=Origin.RULE_PROPOSAL
    )
    if proposals.waiting().count() >= MAX_WAITING:
        return None
    reasoning = f"The agent took this from a conversation, so the words may be a customer's: “{text}”"
    return file_proposal(
        actor=turn.actor, fields=fields, reasoning=reasoning, agent=turn.agent, generation=turn.generation
    )


REMEMBER_RULE = BuiltinTool(
    remember.TOOL_NAME, remember.TOOL_DESCRIPTION, remember.TOOL_PARAMETERS, _remember
)
