"""The approval queue in a turn: it tells the agent of decisions, and settles each call that a rule holds."""

from collections.abc import Sequence

from approvals.decision_notices import give_notices
from approvals.remembering import REMEMBER_RULE
from approvals.selectors import any_item_of_customer
from approvals.services.holds import settle
from approvals.services.notices import mark_told
from approvals.services.releases import copy_result
from naturali.agents.models import Agent
from naturali.core.sql import LookUp
from naturali.turns.facts import Call
from naturali.turns.models import Decision, ToolCall
from naturali.turns.stages import BuiltinTool, Moment, Ruling, Stage
from naturali.turns.turn import Turn


class ApprovalsStage(Stage):
    def look_ups(self, turn: Turn, moment: Moment) -> Sequence[LookUp]:
        return [] if moment == Moment.JUDGE else [any_item_of_customer(turn.generation)]

    def offer_tools(self, turn: Turn) -> Sequence[BuiltinTool]:
        if turn.agent and turn.agent.rule_writing != Agent.RuleWriting.OFF:
            return [REMEMBER_RULE]
        return []

    def begin(self, turn: Turn) -> None:
        if _speaks_to_the_customer(turn):
            give_notices(turn)

    def settle_call(self, turn: Turn, attempt: ToolCall, call: Call, ruling: Ruling) -> Ruling:
        return settle(turn, attempt, call, ruling)

    def record_result(self, turn: Turn, attempt: ToolCall) -> str:
        if not attempt.approval_id:
            return ""
        copy_result(turn, attempt)
        is_edited = attempt.decision == Decision.ALLOW and attempt.edited_arguments is not None
        if is_edited and not turn.generation.door_traits.delivers_releases:
            return attempt.reason  # nothing else tells the model of the edit
        return ""

    def complete(self, turn: Turn) -> None:
        if _speaks_to_the_customer(turn):
            mark_told(turn)


def _speaks_to_the_customer(turn: Turn) -> bool:
    """A continuation opens with its own notice, and a memory rule's handler has no use for any."""
    return turn.generation.is_live and not turn.generation.source
