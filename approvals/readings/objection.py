"""A person's objection to one call or reply, whether they made it at the desk or in a trace."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db.models import QuerySet

from approvals.drafting.replies.correction import ReplyCorrection
from approvals.drafting.replies.sorting import sort_out
from approvals.models import Approval, Flag
from approvals.selectors import access_approval, correction_of, customer_messages, situations_of
from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict
from naturali.turns.models import Generation, ToolCall
from wiki.finding.correction import Correction
from wiki.models import ProceduralRule, RuleCase, Space
from wiki.selectors.rules import within_sight
from wiki.selectors.tools import project_tools
from wiki.trials.cases import calls_made_by, case_from_call, case_from_reply, example_of

_MODEL_PATIENCE = timedelta(minutes=2)  # its job may have been lost


@dataclass(frozen=True)
class Objection(ABC):
    row: Approval | Flag
    turn: Generation
    reason: str

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def item(self) -> Approval | None:
        return self.row if isinstance(self.row, Approval) else None

    @property
    def agent_id(self) -> str:
        return self.turn.agent_id or ""

    @property
    def source(self) -> str:
        """That of a rule which is saved from it."""
        return f"approval:{self.id}" if self.item else f"trace:{self.turn.trace_id}"

    @property
    def awaits_model(self) -> bool:
        asked_at = self.row.model_asked_at
        is_recent = asked_at is not None and clock.now() - asked_at < _MODEL_PATIENCE
        return is_recent and self.row.model_rules is None

    @cached_property
    def space_id(self) -> str | None:
        """The agent's own procedural space, else that of the rule that held the call. None means the project's."""
        spaces = Space.objects.filter(
            project_id=self.turn.project_id, type="procedural", tenant="", end_user="", is_global=False
        ).values_list("pk", flat=True)
        if own := spaces.filter(agent_id=self.agent_id).first():
            return own
        holder_ids = self.item.rule_ids if self.item else []
        holders = ProceduralRule.objects.filter(pk__in=holder_ids).values("space_id")
        return spaces.filter(agent_id="", pk__in=holders).first()

    @property
    def case(self) -> RuleCase:
        """What was objected to."""
        return self.cases[0]

    @cached_property
    def cases(self) -> list[RuleCase]:
        """Unsaved."""
        cases = self._make_cases()
        for case in cases:
            case.reason, case.saved_with = self.reason, self.id
            if self.item:
                case.approval_id = self.id
            else:
                case.origin = RuleCase.Origin.FLAG
        return cases

    @abstractmethod
    def _make_cases(self) -> list[RuleCase]: ...

    @abstractmethod
    def comparable_calls(self) -> QuerySet[ToolCall]:
        """Those that a person can answer questions about."""


@dataclass(frozen=True)
class CallObjection(Objection):
    call: ToolCall

    @cached_property
    def correction(self) -> Correction:
        return correction_of(self.item) if self.item else Correction(self.reason, example_of(self.call))

    def _make_cases(self) -> list[RuleCase]:
        return [case_from_call(self.call)]

    def comparable_calls(self) -> QuerySet[ToolCall]:
        """The agent's other calls of this tool."""
        calls = ToolCall.objects.filter(project_id=self.call.project_id, name=self.call.name)
        whole = calls.filter(generation__agent_id=self.agent_id, generation__erased_at=None)
        return whole.exclude(pk=self.call.pk).select_related("generation__agent")


@dataclass(frozen=True)
class ReplyObjection(Objection):
    corrected_reply: str

    @cached_property
    def correction(self) -> ReplyCorrection:
        turn = self.turn
        correction = ReplyCorrection(
            turn.user_text,
            turn.output_text,
            self.reason,
            self.corrected_reply,
            turn.end_user,
            earlier_messages=customer_messages(turn),
            calls=calls_made_by(turn),
            tools=project_tools(turn.project_id),
            situations=situations_of(turn),
        )
        return sort_out(correction)

    def _make_cases(self) -> list[RuleCase]:
        cases = [case_from_reply(self.turn)]
        if self.correction.rewritten:
            cases.append(case_from_reply(self.turn, instead=self.correction.rewritten))
        return cases

    def comparable_calls(self) -> QuerySet[ToolCall]:
        return ToolCall.objects.none()


def can_teach(item: Approval) -> bool:
    return item.is_correction and item.attempt_id is not None and item.agent_id is not None


def can_flag(turn: Generation) -> bool:
    return turn.agent_id is not None and turn.erased_at is None


def access_teachable(actor: Actor, id: str, need: Can = Can.READ, *, lock: bool = False) -> Approval | Flag:
    if id.startswith(f"{Flag.id_prefix}_"):
        return access(Flag, actor, id, need, lock=lock)
    return access_approval(actor, id, need, lock=lock)


def access_objection(actor: Actor, id: str, need: Can = Can.READ) -> Objection:
    """By the id of an approval or of a flag."""
    return objection_of(access_teachable(actor, id, need))


def objection_of(row: Approval | Flag) -> Objection:
    if isinstance(row, Approval) and not row.is_correction:
        message = "Only a call that was rejected or edited can be saved as a rule."
        raise Conflict(message, code="APPROVAL_NOT_CORRECTED")
    if isinstance(row, Flag) and row.reply_of and can_flag(row.reply_of):
        return ReplyObjection(row, row.reply_of, row.reason, row.corrected_reply)
    if row.attempt is None or not can_flag(row.attempt.generation):
        message = "The agent or the trace has been deleted. Write the rule under Rules instead."
        raise Conflict(message, code="APPROVAL_NOT_CORRECTED")
    reason = row.resolution_reason if isinstance(row, Approval) else row.reason
    return CallObjection(row, row.attempt.generation, reason, row.attempt)


def saved_rule_of(row: Approval | Flag) -> ProceduralRule | None:
    """None again once the rule is deleted."""
    if not row.saved_rule_id:
        return None
    return (
        ProceduralRule.objects.filter(within_sight(row.project_id), pk=row.saved_rule_id)
        .defer("vectors")
        .first()
    )
