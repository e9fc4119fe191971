"""What a project with many turns also has, so that no page is timed empty."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import connection

from approvals.models import Approval, Status
from approvals.services.decisions import approve, reject
from memory.models import MemoryRuleRun, MemoryStore
from memory.services.rules import create_memory_rule
from naturali.agents.models import Agent, Conversation
from naturali.bench import texts
from naturali.bench.bulk import bulk_loading, copy_row
from naturali.core import clock
from naturali.core.actor import Actor
from naturali.jobs.models import OutboxEntry
from naturali.projects.models import Project, User
from naturali.projects.selectors.projects import user_actor
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.messages import CallRequest
from naturali.turns.models import Generation, Outcome
from wiki.models import ProceduralRule
from wiki.selectors.backtests import latest_run
from wiki.services.backtests import run_backtest, start_backtest
from wiki.services.rules import create_rule
from wiki.services.signals import review_project

TURNS_PER_CONVERSATION, TURNS_PER_REJECTION, TURNS_PER_PENDING = 5, 20, 500
_ITEM_COLUMNS = ("id", "dedup_key", "generation_id", "created_at")

PastTurn = tuple[str, Any]  # its id, and its time as the database takes it


def add_surroundings() -> dict[str, str]:
    """Conversations, approvals, a memory rule's runs and signals. Returns the ids that pages need."""
    actor, turns = _owner(), _past_turns()
    pending, rejected = _hold_calls(actor)
    run = _memory_rule_run(actor, pending.generation_id or "")
    conversation = Conversation.objects.create(project_id=actor.project_id, end_user=texts.end_user(0))
    with bulk_loading():
        copy_row(run, ["generation_id", "created_at"], turns)
        spaced = enumerate(turns[::TURNS_PER_CONVERSATION])
        copy_row(conversation, ["id", "created_at"], ((f"conv_{n:016d}", at) for n, (_, at) in spaced))
        copy_row(pending, _ITEM_COLUMNS, _items(pending, turns[::TURNS_PER_PENDING]))
        _copy_decided(rejected, turns[::TURNS_PER_REJECTION])
    review_project(actor.project_id)
    OutboxEntry.objects.all().delete()
    keyword_rule = ProceduralRule.objects.filter(trigger__type="keyword").earliest("created_at")
    return {
        "pending": pending.id,
        "rejected": rejected.id,
        "conversation": conversation.id,
        "memory_rule": run.rule_id,
        "keyword_rule": keyword_rule.id,
    }


def add_approved_calls() -> None:
    """One for each turn that has no rejected one."""
    turns = [turn for number, turn in enumerate(_past_turns()) if number % TURNS_PER_REJECTION]
    approved = Approval.objects.get(status=Status.APPROVED)
    with bulk_loading():
        _copy_decided(approved, turns)


def backtest_every_rule() -> float:
    """The seconds that the job takes."""
    actor, started = _owner(), time.perf_counter()
    start_backtest(actor=actor)
    run = latest_run(actor)
    assert run is not None
    run_backtest(run.pk)
    return time.perf_counter() - started


def _past_turns() -> list[PastTurn]:
    adapt = connection.ops.adapt_datetimefield_value
    return [(id, adapt(at)) for id, at in Generation.objects.values_list("id", "occurred_at")]


def _owner() -> Actor:
    return user_actor(User.objects.get(), Project.objects.get().id)


def _hold_calls(actor: Actor) -> tuple[Approval, Approval]:
    """One that waits, and one that was rejected. A third was approved, and has run."""
    trigger = {"type": "tool", "tools": ["give_credit"]}
    create_rule(actor=actor, fields={"trigger": trigger, "action": "Ask first.", "mode": "approve"})
    messages = [{"role": "user", "content": texts.question(0)}]
    request = pipeline.TurnRequest(
        agent=Agent.objects.earliest("created_at"), door=Door.TURNS_API, messages=messages
    )
    turn = pipeline.begin_turn(actor=actor, request=request)
    waiting, refused, allowed = (
        pipeline.gate_call(turn, CallRequest(str(amount), "give_credit", {"amount": amount})).approval_id
        for amount in (240, 300, 120)
    )
    reject(actor=actor, approval_id=refused, reason="Never give more than $200.")
    approve(actor=actor, approval_id=allowed)
    Approval.objects.filter(pk=allowed).update(released_at=clock.now(), outcome=Outcome.SUCCEEDED)
    return Approval.objects.get(pk=waiting), Approval.objects.get(pk=refused)


def _copy_decided(item: Approval, turns: Sequence[PastTurn]) -> None:
    """Each was decided at the time of its turn."""
    copy_row(item, [*_ITEM_COLUMNS, "resolved_at"], ((*row, row[-1]) for row in _items(item, turns)))


def _items(item: Approval, turns: Sequence[PastTurn]) -> Iterator[tuple[Any, ...]]:
    for number, turn in enumerate(turns):
        id = f"apr_{item.status[0]}{number:015d}"
        yield id, id, *turn


def _memory_rule_run(actor: Actor, generation_id: str) -> MemoryRuleRun:
    fields = {"on": "agents.generation.completed", "enabled": False}
    rule = create_memory_rule(actor=actor, store_id=MemoryStore.objects.get().id, fields=fields)
    return MemoryRuleRun.objects.create(
        project_id=actor.project_id,
        rule=rule,
        generation_id=generation_id,
        status=MemoryRuleRun.Status.SUCCEEDED,
        finished_at=clock.now(),
    )
