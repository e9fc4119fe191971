"""A memory rule's run on one turn: queued with the turn, done by a job of its own, and written once."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction

from memory.ingestion.handlers import is_handler_turn
from memory.ingestion.reading import Reading, read_turn
from memory.models import Assertion, MemoryRule, MemoryRuleRun
from memory.services.ledger import Origin
from memory.services.writing import commit_write
from naturali.core import clock, sql
from naturali.jobs.outbox import enqueue
from naturali.turns.models import Generation
from naturali.turns.turn import Turn

Status = MemoryRuleRun.Status

STEP_KIND = "memory.rule"
COUNTS = ("candidates", "created", "superseded", "skipped")
RETRY_DELAYS = (timedelta(minutes=1), timedelta(minutes=10), timedelta(hours=1))  # while a provider is away
_READING_AN_AGENT = """
    FROM memory_memoryrule AS rule WHERE project_id = %s AND enabled
    AND (reads_all_agents OR id IN (SELECT memoryrule_id FROM memory_memoryrule_source_agents WHERE agent_id = %s))
"""


@transaction.atomic(savepoint=False)
def queue_rules(generation: Generation) -> None:
    """Have every rule that reads this completed turn do so, unless it already has."""
    rule_ids = _rules_due(generation)
    if not rule_ids or generation.erased_at or is_handler_turn(generation):
        return
    for rule_id in rule_ids:
        run = MemoryRuleRun(project_id=generation.project_id, rule_id=rule_id, generation=generation)
        sql.insert_numbered(run)
        queue_run(run)


def any_rule_reading(generation: Generation) -> sql.LookUp:
    return sql.LookUp(f"SELECT id {_READING_AN_AGENT} LIMIT 1", (generation.project_id, generation.agent_id))


def _rules_due(generation: Generation) -> list[str]:
    statement = f"""
        SELECT id, "on" {_READING_AN_AGENT}
        AND id NOT IN (SELECT rule_id FROM memory_memoryrulerun WHERE generation_id = %s)
        ORDER BY created_at
    """
    rules = sql.fetch(statement, [generation.project_id, generation.agent_id, generation.id])
    has_message = generation.reply_message_id is not None
    return [id for id, on in rules if has_message or on != MemoryRule.Event.MESSAGE_GENERATED]


def queue_run(run: MemoryRuleRun, delay: timedelta | None = None) -> None:
    """Each rule has a lane of its own, so one whose handler hangs keeps no other waiting."""
    arguments = (run.rule_id, run.generation_id, run.attempts)
    enqueue("memory.run_rule", *arguments, project_id=run.project_id, lane=run.rule_id, delay=delay)


def attempt_run(rule_id: str, generation_id: str, attempts: int) -> None:
    """`attempts` is the run's count when this was queued, so of two jobs for one attempt only one writes."""
    due = MemoryRuleRun.objects.filter(rule_id=rule_id, generation_id=generation_id, attempts=attempts)
    run = due.select_related("rule__store", "generation__agent").first()
    if run is None:
        return
    started = clock.now()
    reading = None
    if run.rule.enabled and not run.generation.erased_at:
        reading = read_turn(run.rule, run.generation)
    with transaction.atomic():
        # This lock orders us against erasing, and against other rules that update the turn's summary.
        generation = Generation.objects.select_for_update(no_key=True).filter(pk=generation_id).first()
        if generation is None or not due.select_for_update().values_list("pk"):
            return
        if reading and not generation.erased_at:
            _finish(run, generation, reading, started)
        elif attempts:
            due.update(status=Status.FAILED)
        else:
            due.delete()


def _finish(run: MemoryRuleRun, generation: Generation, reading: Reading, started: datetime) -> None:
    origin = Origin.of_turn(generation, rule_id=run.rule_id)
    assertions = [commit_write(write, origin) for write in reading.writes]
    counts = Counter(assertion.outcome for assertion in assertions)
    counts["candidates"] = len(assertions)
    for name in COUNTS:
        setattr(run, name, counts[name])
    run.status = Status.FAILED if reading.error else Status.SUCCEEDED
    run.error = reading.error
    run.attempts += 1
    run.finished_at = clock.now()
    run.save()
    if run.rule.on == MemoryRule.Event.GENERATION_COMPLETED:
        _summarise(run, generation)
    _trace(run, generation, assertions, reading.dropped, started)
    if reading.is_transient and run.attempts <= len(RETRY_DELAYS):
        queue_run(run, RETRY_DELAYS[run.attempts - 1])


def _summarise(run: MemoryRuleRun, generation: Generation) -> None:
    summary: dict[str, Any] = {name: getattr(run, name) for name in COUNTS}
    if run.error:
        summary["error"] = run.error
    generation.extraction = (generation.extraction or {}) | {run.rule_id: summary}
    generation.save(update_fields=["extraction"])


def _trace(
    run: MemoryRuleRun, generation: Generation, written: list[Assertion], dropped: list[str], since: datetime
) -> None:
    if run.attempts > 1:
        generation.steps.filter(kind=STEP_KIND, data__rule_id=run.rule_id).delete()
    data = {
        "rule_id": run.rule_id,
        "handler": run.rule.handler_name,
        "store_id": run.rule.store_id,
        "store": run.rule.store.name,
        "attempts": run.attempts,
        "error": run.error,
        "writes": [
            {
                "content": each.content,
                "outcome": each.outcome,
                "reason": each.reason,
                "memory_id": each.memory_id,
            }
            for each in written
        ],
        "dropped": dropped,
    }
    turn = Turn(generation)
    turn.add_step(STEP_KIND, f"Memories for {run.rule.store.name}", data, since=since, failed=bool(run.error))
    turn.flush()
