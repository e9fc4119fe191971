"""Removing an end user's words from the queue."""

from collections.abc import Iterable, Set
from typing import Any

from django.db import transaction
from django.db.models import F, Q, Value
from django.db.models.functions import Concat

from approvals.models import ANSWERS, Approval, Flag, Origin
from approvals.services.expiry import expire
from naturali.core import clock
from naturali.projects.models import AuditEvent
from naturali.turns.erasing import conversations_of
from naturali.turns.erasing_tools import ERASED_TOOL
from naturali.turns.models import Generation
from wiki.models import ProceduralRule, RuleCase
from wiki.services.erasing import answers_about, messages_of

_JSON_FIELDS = (
    "arguments",
    "edited_arguments",
    "pending_arguments",
    "tool_schema",
    "proposed_rule",
    "edited_rule",
    "model_rules",
    "result",
    "metadata",
)
_TEXT_FIELDS = (
    "reasoning",
    "check_evidence",
    "heard_words",
    "resolution_reason",
    "end_user",
    "tool_call_id",
    "alias_key",
    "release_key",
)


@transaction.atomic
def erase_items(item_ids: Set[str]) -> None:
    """Blank them, and end those that could still run. Ids, decisions and counts stay."""
    erased = Approval.objects.filter(pk__in=item_ids)
    blanks = dict.fromkeys(_JSON_FIELDS) | dict.fromkeys(_TEXT_FIELDS, "")
    # The keys were made from who they are and what they asked.
    erased.update(**blanks, notes=[], dedup_key=F("pk"), erased_at=clock.now())
    made_up = erased.filter(attempt__name=ERASED_TOOL)
    AuditEvent.objects.filter(target_id__in=made_up.values("pk")).update(target_name=ERASED_TOOL)
    made_up.update(tool_name=ERASED_TOOL)
    for item in erased:
        item.sign_offs = [each | {"reason": ""} for each in item.sign_offs]
        item.save(update_fields=["sign_offs"])
        expire(item)


def forget_schemas(project_id: str, schemas: Iterable[tuple[str, Any]]) -> None:
    """Other people's items may hold a copy of a tool's schema that was sketched from the erased calls."""
    for tool_name, sketch in schemas:
        items = Approval.objects.filter(project_id=project_id, tool_name=tool_name)
        copies = [id for id, schema in items.values_list("pk", "tool_schema") if schema == sketch]
        items.filter(pk__in=copies).update(tool_schema=None)


def rules_drawn_from(item_ids: Set[str], *, project_id: str, end_user: str, tenant: str) -> set[str]:
    """The ids of the rules that people saved or accepted from their calls, deleted ones too.

    Cases outlive traces and flags. After an Undo, only the rule's source still tells.
    """
    items = Approval.objects.filter(pk__in=item_ids)
    turns = Generation.objects.filter(project_id=project_id, end_user=end_user, tenant=tenant)
    theirs = Q(end_user=end_user, tenant=tenant) | Q(generation__in=turns)
    flagged = RuleCase.objects.filter(theirs, project_id=project_id, origin=RuleCase.Origin.FLAG)
    reworded = items.exclude(proposal_source=ANSWERS)  # examples leave by themselves
    rules = ProceduralRule.with_deleted.filter(
        Q(pk__in=reworded.values("saved_rule_id"))
        | Q(pk__in=flagged.values("rule_id"))
        | Q(source__in=items.values_list(Concat(Value("approval:"), "pk")))
        | Q(source__in=turns.values_list(Concat(Value("trace:"), "trace_id"))),
        project_id=project_id,
    )
    return set(rules.values_list("pk", flat=True))


def remaining_rules(rule_ids: Set[str]) -> list[str]:
    """Those that are not deleted. They are policy, so erasing leaves them."""
    return list(
        ProceduralRule.objects.filter(pk__in=rule_ids).order_by("created_at").values_list("pk", flat=True)
    )


def erase_flags(*, project_id: str, end_user: str, tenant: str) -> None:
    on_calls = Q(attempt__generation__end_user=end_user, attempt__generation__tenant=tenant)
    on_replies = Q(reply_of__end_user=end_user, reply_of__tenant=tenant)
    Flag.objects.filter(on_calls | on_replies, project_id=project_id).delete()


def items_of(*, project_id: str, end_user: str, tenant: str) -> set[str]:
    """The ids of their items, and of the proposals that were drafted from those, or that name or quote them."""
    items = Approval.objects.filter(project_id=project_id)
    conversations = conversations_of(project_id=project_id, end_user=end_user, tenant=tenant)
    theirs = items.filter(
        Q(end_user=end_user, tenant=tenant)
        | Q(end_user="", generation__end_user=end_user, generation__tenant=tenant)
        | Q(end_user="", conversation__in=conversations)
    )
    ids = set(theirs.values_list("pk", flat=True))
    ids.update(items.filter(evidence__in=theirs).values_list("pk", flat=True))
    messages = messages_of(project_id, end_user, tenant)
    answered = answers_about(project_id, messages).exclude(proposal_id="")
    ids.update(answered.values_list("proposal_id", flat=True))
    proposals = items.filter(origin=Origin.RULE_PROPOSAL).values_list("pk", "proposed_rule")
    for id, rule in proposals:
        if rule and (_is_scoped_to(rule, end_user, tenant) or messages & _examples_of(rule)):
            ids.add(id)
    return ids


def _is_scoped_to(rule: dict[str, Any], end_user: str, tenant: str) -> bool:
    scope = rule.get("scope") or {}
    return bool(scope.get("end_user") == end_user and scope.get("tenant", tenant) == tenant)


def _examples_of(rule: dict[str, Any]) -> set[str]:
    trigger = rule.get("trigger") or {}
    return {*trigger.get("examples", ()), *trigger.get("counter_examples", ())}
