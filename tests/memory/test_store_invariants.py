"""What must hold after any sequence of writes, retractions, choices and undos."""

from contextlib import suppress
from functools import partial
from itertools import product

from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.models import Memory, Owner, Passage
from memory.search.knowledge import Search, search_project
from memory.services.conflicts import reopen_conflict, resolve_conflict
from memory.services.ledger import Origin
from memory.services.memories import delete_memory, retract_memory
from memory.services.stores import update_store
from memory.services.undo import undo_turn
from memory.services.writing import Fact, commit_write, prepare_write
from naturali.core.errors import Conflict
from tests.memory.conftest import assert_indexed

TEXTS = [
    *(f"The refund limit for Gold customers is ${amount}" for amount in (200, 300, 500)),
    *(f"Plan is {plan}" for plan in ("Basic", "Pro")),
]
OWNERS = [Owner("acme", "ana"), Owner("acme", "ben"), Owner("acme"), Owner("acme"), Owner("acme")]
SOURCES = ["", "conv_a", "conv_b"]
KINDS = ["write"] * 5 + [
    "replace",
    "retract",
    "delete",
    "undo",
    "undo",
    "review",
    "resolve",
    "reopen",
    "share",
]
STEPS = st.lists(st.tuples(st.sampled_from(KINDS), *[st.integers(0, 59)] * 3), min_size=12, max_size=24)


def pick(rows, number):
    rows = list(rows)
    return rows[number % len(rows)] if rows else None


def write(store, text, owner, turn, **more):
    before = store.assertions.count()
    line = commit_write(prepare_write(store, Fact(text, owner, **more)), Origin.of_turn(turn))
    assert store.assertions.count() == before + 1
    assert line.memory.is_live
    assert (line.memory.content, line.memory.owner) == (text, owner)


def take_step(actor, store, turns, run_jobs, kind, a, b, c):
    memory = pick(store.memories.order_by("created_at"), b)
    conflict = pick(store.conflicts.order_by("created_at"), b)
    match kind:
        case "write":
            owner = pick(OWNERS, b)
            source = "" if owner.end_user else pick(SOURCES, c)
            write(store, pick(TEXTS, a), owner, pick(turns, c), anonymous_source=source)
        case "share":
            update_store(actor=actor, store_id=store.id, fields={"share_anonymous_turns": a % 2 == 0})
        case "replace" if memory:
            named = {"supersedes": memory.id, "anonymous_source": memory.private_to}
            write(store, pick(TEXTS, a), memory.owner, pick(turns, c), **named)
        case "retract" | "delete" if memory:
            (retract_memory if kind == "retract" else delete_memory)(actor=actor, memory_id=memory.id)
        case "undo":
            undo_turn(actor=actor, generation_id=pick(turns, c).id)
        case "resolve" if conflict:
            resolve_conflict(actor=actor, conflict_id=conflict.id, keep=pick(["newer", "older", "both"], a))
        case "reopen" if conflict:
            reopen_conflict(actor=actor, conflict_id=conflict.id)
        case _:
            run_jobs()


def test_the_store_stays_consistent(actor, store, play, run_jobs):
    turns = [play().generation for _ in range(3)]
    take = partial(take_step, actor, store, turns, run_jobs)

    @settings(max_examples=20)
    @given(STEPS)
    def check(steps):
        with transaction.atomic():
            take("share", len(steps), 0, 0)
            for step in steps:
                with suppress(Conflict):
                    take(*step)
            assert_consistent(store)
            transaction.set_rollback(True)

    check()


def assert_consistent(store):
    memories = Memory.objects.in_bulk()
    for memory in memories.values():
        chain = [memory]
        while successor := memories.get(chain[-1].superseded_by_id):
            assert successor not in chain
            assert successor.owner == memory.owner
            chain.append(successor)
    live = {memory for memory in memories.values() if memory.is_live}
    assert set(Passage.objects.values_list("memory_id", flat=True)) == {memory.id for memory in live}
    assert_indexed(store)
    store.refresh_from_db()
    assert all(memory.private_to == store.private_to(memory.anonymous_source) for memory in memories.values())
    for each in store.conflicts.filter(status="open"):
        assert {each.older, each.newer} <= live
        assert each.older.private_to == each.newer.private_to
    for reader, conversation in product({*OWNERS, Owner(), Owner("", "ana")}, SOURCES):
        hits = search_project(
            store.project_id, Search("refund limit plan", reader, limit=100, conversation=conversation)
        )
        theirs = {m for m in live if m.owner in (reader, Owner(reader.tenant))}
        assert {hit.memory for hit in hits} == {m for m in theirs if m.private_to in ("", conversation)}
