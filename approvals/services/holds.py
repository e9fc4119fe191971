"""Settling a gated call against the queue: file, reuse, release or refuse. All within the turn's lock."""

from dataclasses import replace

from django.db import IntegrityError, transaction

from approvals.arguments import adopt_values, call_key, call_keys, lineage
from approvals.decision_notices import edit_notice
from approvals.models import Approval, Origin, Status
from approvals.services.expiry import OVERTAKEN, expire_as_overtaken, expire_if_overdue
from approvals.services.records import announce_item
from approvals.services.releases import claim, pending_notice
from approvals.services.reviews import reopen_if_held_anew, route_new, route_retry
from naturali.agents.models import Tool
from naturali.core import clock, sql
from naturali.turns import pipeline
from naturali.turns.counting.record import lock_counts
from naturali.turns.facts import Call
from naturali.turns.models import Decision, ToolCall
from naturali.turns.stages import Ruling
from naturali.turns.turn import Turn


def settle(turn: Turn, attempt: ToolCall, call: Call, ruling: Ruling) -> Ruling:
    item = _find_item(turn, attempt)
    if item and item.status == Status.PENDING and ruling.decision == Decision.ALLOW:
        expire_as_overtaken(item)
    elif item and _is_binding(item, turn, attempt):
        return _answer(item, turn, attempt, ruling)
    if ruling.decision != Decision.HOLD:
        return ruling
    key = call_key(turn.generation, attempt.name, attempt.arguments)
    return _hold(_file(turn, attempt, call, ruling, key, previous=item), ruling)


def _find_item(turn: Turn, attempt: ToolCall) -> Approval | None:
    """The item that this attempt is waiting for, else the one that speaks for the same call."""
    ids = _items_like(
        turn.project_id, attempt.approval_id, call_keys(turn.generation, attempt.name, attempt.arguments)
    )
    if not ids:
        return None
    # Locked, so that no decision, release or counted call falls between our reading an item and acting on it.
    lock_counts(turn.generation, attempt.name)
    # Oldest first, which is the order in which `mark_told` locks them.
    locked = Approval.objects.filter(pk__in=ids).order_by("created_at").select_for_update(no_key=True)
    items = [expire_if_overdue(item) for item in reversed(locked)]
    return max(items, key=_precedence, default=None)


def _precedence(item: Approval) -> tuple[bool, bool]:
    """An approval that has yet to be used comes first, then a request that waits."""
    return item.awaits_release, item.status == Status.PENDING


def _items_like(project_id: str, approval_id: str, keys: list[str]) -> list[str]:
    if approval_id:
        statement = "SELECT id FROM approvals_approval WHERE project_id = %s AND id = %s"
        return sql.column(statement, [project_id, approval_id])
    among = sql.placeholders(keys)
    statement = f"""
        SELECT id FROM approvals_approval
        WHERE (project_id = %s AND dedup_key IN ({among})) OR (project_id = %s AND alias_key IN ({among}))
        ORDER BY created_at DESC LIMIT 10
    """
    return sql.column(statement, [project_id, *keys, project_id, *keys])


def _is_binding(item: Approval, turn: Turn, attempt: ToolCall) -> bool:
    """An open item speaks for every such call. After it has closed, a later turn may ask again."""
    if attempt.approval_id or item.is_open:
        return True
    if item.status == Status.EXPIRED:
        return False
    repeats_released_call = item.released_at and attempt.call_id == item.tool_call_id
    if repeats_released_call and item.expires_at > clock.now():
        return True
    return ToolCall.objects.filter(generation_id__in=lineage(turn.generation), approval_id=item.id).exists()


def _answer(item: Approval, turn: Turn, attempt: ToolCall, ruling: Ruling) -> Ruling:
    if item.status == Status.PENDING:
        route_retry(item, ruling)
        return _hold(item, ruling)
    adopt_values(turn, item)
    if item.awaits_release:
        return _release(item, turn, attempt)
    if item.released_at:
        return Ruling(Decision.HANDLED, approval_id=item.id, result=earlier_result(item))
    return Ruling(Decision.BLOCK, _refusal(item), approval_id=item.id)


def earlier_result(item: Approval) -> object:
    if item.result is not None:
        return item.result
    return {"status": "already_released", "approval_id": item.id, "outcome": item.outcome or None}


def _refusal(item: Approval) -> str:
    if item.status == Status.REJECTED:
        return f"A reviewer rejected this call: {item.resolution_reason}"
    if item.status == Status.CANCELLED:
        return f"The request for this call was cancelled: {item.resolution_reason}"
    if item.was_overtaken:
        return OVERTAKEN
    if item.status == Status.EXPIRED:
        return "The request for approval expired, so this call was not made."
    why = (item.result or {}).get("error", "no reason was kept.")
    return f"This call was approved but could not run: {why}"


def _release(item: Approval, turn: Turn, attempt: ToolCall) -> Ruling:
    today = pipeline.recheck_call(turn, attempt, item.final_arguments)
    if today.decision == Decision.BLOCK:
        return replace(today, approval_id=item.id)
    if reopen_if_held_anew(item, today):
        return _hold(item, today)
    if not claim(item, attempt):  # its time ran out this instant
        return Ruling(Decision.BLOCK, _refusal(expire_if_overdue(item)), approval_id=item.id)
    return Ruling(Decision.ALLOW, edit_notice(item), approval_id=item.id, arguments=item.final_arguments)


def _hold(item: Approval, ruling: Ruling) -> Ruling:
    return replace(ruling, approval_id=item.id, result=pending_notice(item))


def _file(
    turn: Turn, attempt: ToolCall, call: Call, ruling: Ruling, key: str, previous: Approval | None
) -> Approval:
    generation = turn.generation
    item = Approval(
        project_id=turn.project_id,
        origin=Origin.TOOL_CALL,
        reasoning=ruling.reason,
        check_evidence=ruling.evidence,
        rule_ids=list(ruling.rule_ids),
        dedup_key=key,
        previous_item=previous,
        agent_id=generation.agent_id,
        requested_by=generation.agent_name,
        generation=generation,
        conversation_id=generation.conversation_id,
        end_user=generation.end_user,
        tenant=generation.tenant,
        metadata=generation.metadata,
        attempt=attempt,
        tool_call_id=attempt.call_id,
        tool=_own_tool(turn, attempt.name),
        tool_name=attempt.name,
        tool_schema=call.schema,
        arguments=attempt.arguments,
    )
    route_new(item)
    try:
        with transaction.atomic():
            item.save(force_insert=True)
    except IntegrityError:  # another turn of this end user filed the same call just now
        return Approval.objects.filter(project_id=turn.project_id, dedup_key=key).latest("created_at")
    announce_item(item)
    return item


def _own_tool(turn: Turn, name: str) -> Tool | None:
    """The tool that a hosted turn offered under this name. In the other doors, tools are the caller's."""
    if not turn.generation.door_traits.runs_tools or turn.agent is None:
        return None
    tools = list(turn.agent.tools.all())
    for tool in tools:
        if tool.name == name:
            return tool
    for tool in tools:
        if tool.type == Tool.Type.MCP and name.startswith(f"{tool.name}_"):
            return tool
    return None
