from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Q, QuerySet, TextField
from django.db.models.functions import Cast

from approvals.models import Approval, ApprovalQuerySet, Origin, Presence, Status, has_customer
from approvals.routing import Team, standing_of
from naturali.agents.models import Message
from naturali.core import clock, sql
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.text import text_of
from naturali.turns.doors import LIVE_DOORS
from naturali.turns.facts import Call, TurnFacts
from naturali.turns.models import Generation, Outcome
from naturali.turns.turn import Turn
from wiki.finding.correction import Correction
from wiki.finding.logs import Example
from wiki.trials.cases import example_of
from wiki.triggers.semantic import Semantic

_MESSAGES_READ = 40
_PRESENCE_LASTS = timedelta(seconds=15)  # an open card reports every few seconds


@dataclass(frozen=True)
class Recurrence:
    """One request that was asked again and again."""

    dedup_key: str
    chain: Sequence[Approval]  # oldest first

    @property
    def latest(self) -> Approval:
        return self.chain[-1]

    @property
    def count(self) -> int:
        return len(self.chain)

    @property
    def reasons(self) -> list[str]:
        return [item.resolution_reason for item in self.chain if item.status == Status.REJECTED]


def list_approvals(actor: Actor) -> ApprovalQuerySet:
    actor.require(Can.READ)
    return Approval.objects.filter(project_id=actor.project_id).order_by("-created_at")


def access_approval(actor: Actor, approval_id: str, need: Can = Can.READ, *, lock: bool = False) -> Approval:
    return access(Approval, actor, approval_id, need, lock=lock)


def count_waiting(project_id: str) -> int:
    return Approval.objects.filter(project_id=project_id).waiting().count()


def list_awaiting(actor: Actor) -> ApprovalQuerySet:
    """The waiting items that this person or key may decide, and has not yet approved."""
    waiting = list_approvals(actor).waiting()
    if not actor.can(Can.REVIEW):
        return waiting.none()
    if not actor.can(Can.MANAGE):
        waiting = waiting.filter(origin=Origin.TOOL_CALL)
    return waiting.exclude(pk__in=_ids_for_others(actor, waiting.exclude(reviews={})))


def _ids_for_others(actor: Actor, routed: ApprovalQuerySet) -> list[str]:
    """Every page asks this, so of items with the same reviewers and approvals only the first is judged."""
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    as_text = (Cast(column, TextField()) for column in ("reviews", "sign_offs"))
    for pk, reviews, sign_offs in routed.values_list("pk", *as_text):
        alike[reviews, sign_offs].append(pk)
    by_first = {ids[0]: ids for ids in alike.values()}
    firsts = routed.filter(pk__in=by_first).only("project_id", "origin", "reviews", "sign_offs")
    team = Team(actor.project_id)
    return [pk for first in firsts if not standing_of(first, team).awaits(actor) for pk in by_first[first.pk]]


def others_looking_at(actor: Actor, item: Approval) -> list[str]:
    """The names of the other people who have its card on screen."""
    recent = Presence.objects.filter(approval=item, seen_at__gt=clock.now() - _PRESENCE_LASTS)
    return sorted(str(each.user) for each in recent.exclude(user_id=actor.id).select_related("user"))


def list_unfinished(actor: Actor) -> ApprovalQuerySet:
    """Approved calls that have not run yet, or of which nobody knows how they went."""
    items = list_approvals(actor)
    return items.releasable() | items.filter(status=Status.APPROVED, outcome=Outcome.UNKNOWN)


def recent_reasons(actor: Actor, tool_name: str) -> list[str]:
    """The last few different reasons for which calls to this tool were rejected."""
    rejected = list_approvals(actor).filter(status=Status.REJECTED, tool_name=tool_name, erased_at=None)
    latest = rejected.order_by("-resolved_at").values_list("resolution_reason", flat=True)[:20]
    return list(dict.fromkeys(latest))[:3]


def decisions_on(project_id: str, agent_id: str, ids: Collection[str]) -> dict[str, bool]:
    """By approval id, whether a person let this agent's call through as it stood."""
    # Given the project, the agent or a status to look up, SQLite reads all of its calls.
    named = Approval.objects.filter(pk__in=ids, origin=Origin.TOOL_CALL).alias(
        of_project=Cast("project_id", TextField()), of_agent=Cast("agent_id", TextField())
    )
    held = named.filter(of_project=project_id, of_agent=agent_id)
    unedited = held.filter(edited_arguments__isnull=True).values_list("pk", "status")
    decisions = {pk: True for pk, status in unedited if status == Status.APPROVED}
    return decisions | dict.fromkeys(held.corrections().values_list("pk", flat=True), False)


def recurring_keys(actor: Actor, *, status: str = "", min_count: int = 2) -> QuerySet[Any]:
    """The keys of calls that were held more than once, most often first. Page it, then `load_recurrences`."""
    calls = list_approvals(actor).filter(origin=Origin.TOOL_CALL, erased_at=None)
    counted = Count("pk")
    if status:
        counted = Count("pk", filter=Q(status=status))
    groups = calls.values("dedup_key").annotate(count=counted, last=Max("created_at"))
    return groups.filter(count__gte=min_count).order_by("-count", "-last").values_list("dedup_key", flat=True)


def load_recurrences(actor: Actor, keys: Sequence[str]) -> list[Recurrence]:
    chains: dict[str, list[Approval]] = {key: [] for key in keys}
    for item in list_approvals(actor).filter(dedup_key__in=chains).order_by("created_at"):
        chains[item.dedup_key].append(item)
    return [Recurrence(key, chain) for key, chain in chains.items()]


def held_before(generation: Generation) -> ApprovalQuerySet:
    """Its agent's held calls in this conversation, else for this end user, else none. Oldest first."""
    if not has_customer(generation):
        return Approval.objects.none()
    return Approval.objects.filter(origin=Origin.TOOL_CALL, **_party(generation)).order_by("created_at")


def customer_has_items(turn: Turn) -> bool:
    """Most have none, which is quicker to ask than `held_before`."""
    return has_customer(turn.generation) and turn.found[any_item_of_customer(turn.generation)] is not None


def awaits_news(turn: Turn) -> bool:
    """Whether its agent has yet to hear how one of `held_before` ends."""
    if not customer_has_items(turn):
        return False
    return held_before(turn.generation).filter(told_at=None, expires_at__gt=clock.now()).exists()


def any_item_of_customer(generation: Generation) -> sql.LookUp:
    if generation.conversation_id:
        statement = """
            SELECT id FROM approvals_approval WHERE CAST(project_id AS text) = %s AND conversation_id = %s
            LIMIT 1
        """
        return sql.LookUp(statement, (generation.project_id, generation.conversation_id))
    statement = "SELECT id FROM approvals_approval WHERE project_id = %s AND end_user = %s LIMIT 1"
    return sql.LookUp(statement, (generation.project_id, generation.end_user))


def _party(generation: Generation) -> dict[str, str | None]:
    shared = ("project_id", "agent_id", "conversation_id", "end_user", "tenant")
    return {name: getattr(generation, name) for name in shared}


def ready_to_run(turn: Turn, tool_names: Collection[str]) -> list[Approval]:
    """The approved calls that this turn could make. Gating one with its `final_arguments` releases it."""
    if not (tool_names and customer_has_items(turn)):
        return []
    return list(held_before(turn.generation).releasable().filter(tool_name__in=tool_names))


def _later_turns(item: Approval) -> QuerySet[Generation]:
    """The live turns of the same customer and agent since the one that made the call."""
    if item.generation is None or not has_customer(item):
        return Generation.objects.none()
    theirs = Generation.objects.filter(**_party(item.generation), door__in=LIVE_DOORS, source="")
    return theirs.filter(created_at__gt=item.generation.created_at)


def customer_wrote_since_approval(item: Approval) -> bool:
    """The same words count if they stand later in the conversation: a second "yes" answers another question."""
    if item.generation is None:
        return True
    turns = _later_turns(item)
    seen = turns.filter(created_at__lte=item.resolved_at).order_by("created_at").last() or item.generation
    is_new = ~Q(user_text__in=["", seen.user_text]) | Q(input_index__gt=seen.input_index)
    return turns.filter(is_new, created_at__gt=item.resolved_at).exists()


def customer_messages_since_hold(item: Approval) -> list[str]:
    """With any that came while the model was still deciding on the call, which its turn never saw."""
    held = item.generation
    if held is None:
        return customer_messages_since(item, item.created_at)
    written = customer_messages_since(item, held.created_at)
    if written and _was_answering(held, written[0]):
        return written[1:]
    return written


def _was_answering(turn: Generation, message: str) -> bool:
    """A turn's input joins the messages that it answers with line breaks."""
    return turn.input_text == message or turn.input_text.endswith(f"\n{message}")


def customer_messages_since(item: Approval, moment: datetime) -> list[str]:
    """Oldest first."""
    if item.conversation:  # a message may be stored long before a turn answers it
        messages = item.conversation.messages.filter(role=Message.Role.USER, created_at__gt=moment)
        return list(messages.order_by("position").values_list("content", flat=True))
    turns = _later_turns(item).filter(created_at__gt=moment).exclude(input_text="")
    return list(turns.order_by("created_at").values_list("input_text", flat=True))


def correction_of(item: Approval) -> Correction:
    example = Example(Call(item.tool_name, item.readable_arguments), TurnFacts())
    if item.attempt:
        example = example_of(item.attempt)
    call = replace(example.call, args=item.readable_arguments, schema=item.tool_schema)
    return Correction(item.resolution_reason, replace(example, call=call), item.edited_arguments)


def customer_messages(turn: Generation) -> list[str]:
    """The latest that the turn could see, whether its caller supplied them or its conversation holds them."""
    supplied = [text_of(each.get("content")) for each in turn.transcript.input if each["role"] == "user"]
    before = Generation.objects.filter(conversation_id=turn.conversation_id, created_at__lt=turn.created_at)
    stored = before.exclude(conversation=None).order_by("-created_at").values_list("user_text", flat=True)
    return [*stored[:_MESSAGES_READ], *supplied[-_MESSAGES_READ:]]


def situations_of(turn: Generation) -> list[str]:
    """The words of the triggers by meaning that fired on the turn. One customer's own rules are left out."""
    fired = turn.firings.filter(rule__project_id=turn.project_id, rule__end_user="", rule__status="active")
    by_meaning = fired.filter(rule__trigger__type=Semantic.type).order_by("-score", "pk")
    return [trigger["text"] for trigger in by_meaning.values_list("rule__trigger", flat=True)]


def answers_key(actor: Actor, rule_id: str) -> str:
    """The `dedup_key` that keeps a reviewer to one waiting proposal of answers for each rule."""
    return digest(f"answers:{rule_id}:{actor.kind}:{actor.id}")


def waiting_answers(actor: Actor, rule_id: str) -> str:
    """The id of that proposal. Empty if there is none, and for a member, whose answers do not wait."""
    if actor.can(Can.MANAGE):
        return ""
    own = Approval.objects.filter(project_id=actor.project_id, dedup_key=answers_key(actor, rule_id))
    return own.waiting().values_list("pk", flat=True).first() or ""
