"""The `remember_rule` tool. The wiki keeps what may take effect at once; the wider rule joins the queue."""

from typing import Any

from approvals.models import Approval, ApprovalQuerySet, Origin, Status
from approvals.rewordings import ANYONE, SAME_CUSTOMER, is_rewording, shared_words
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
    text = arguments["text"]
    if _was_turned_down(turn, text):
        raise Invalid("This was not kept: a person has turned it down before. Do not try other words.")
    remembered = remembering.remember_rule(turn, text)
    item = None
    if remembered.proposal:
        item = _propose(turn, remembered.proposal, text)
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
    return file_proposal(
        actor=turn.actor,
        fields=fields,
        reasoning=f"The agent took this from a conversation, so the words may be a customer's: “{text}”",
        heard_words=text,
        agent=turn.agent,
        generation=turn.generation,
    )


def _was_turned_down(turn: Turn, text: str) -> bool:
    if turn.agent and turn.agent.rule_writing == Agent.RuleWriting.DIRECT:
        return False
    for item in _likeliest_rejections(turn, text):
        enough = SAME_CUSTOMER if _is_same_customer(item, turn) else ANYONE
        if is_rewording(text, item.heard_words, enough):
            return True
    return False


def _likeliest_rejections(turn: Turn, text: str) -> list[Approval]:
    """This customer's come first, and then those with the most words in common."""

    def likelihood(item: Approval) -> float:
        return _is_same_customer(item, turn) + shared_words(text, item.heard_words)

    rejected = _proposals_of(turn).filter(status=Status.REJECTED).exclude(heard_words="")
    latest = rejected.order_by("-resolved_at").only("heard_words", "conversation_id", "end_user", "tenant")
    return sorted(latest[:_REJECTIONS_READ], key=likelihood, reverse=True)[:_REJECTIONS_COMPARED]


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
