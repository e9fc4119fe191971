import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.template.defaultfilters import pluralize

from memory import recall
from memory.ingestion import handlers, screening
from memory.search.knowledge import Hit
from memory.selectors.stores import access_store
from memory.services.ledger import Origin
from memory.services.runs import any_rule_reading, queue_rules
from memory.services.writing import Fact, commit_write, prepare_write
from naturali.core import clock
from naturali.core.sql import LookUp
from naturali.core.text import text_of
from naturali.embeddings import embedder_problem
from naturali.turns.stages import BuiltinTool, Moment, Stage
from naturali.turns.turn import Turn

logger = logging.getLogger(__name__)

_FAILED = "Recall failed, so the turn went on without memories. The server's log says why."


def _write_memory(turn: Turn, arguments: dict[str, Any]) -> dict[str, Any]:
    store = access_store(turn.actor, _config(turn)["write_memory_store_id"])
    said = [text_of(each.get("content")) for each in turn.transcript.input if each["role"] == "user"]
    screening.refuse_credential(arguments["content"], turn.masker.reveal("\n".join(said)))
    write = prepare_write(store, Fact.from_turn(turn.generation, arguments["content"]))
    assertion = commit_write(write, Origin.of_turn(turn.generation))
    return {"action": assertion.outcome, "memoryId": assertion.memory_id}


WRITE_MEMORY = BuiltinTool(
    "write_memory",
    "Save one fact for later conversations. Never save passwords, keys or card numbers.",
    {
        "type": "object",
        "properties": {
            "content": {"type": "string", "description": "One fact, as a sentence that stands alone."}
        },
        "required": ["content"],
        "additionalProperties": False,
    },
    _write_memory,
    is_chosen=True,
)


class MemoryStage(Stage):
    def look_ups(self, turn: Turn, moment: Moment) -> Sequence[LookUp]:
        return [any_rule_reading(turn.generation)] if moment == Moment.COMPLETE else []

    def offer_tools(self, turn: Turn) -> Sequence[BuiltinTool]:
        if _config(turn).get("write_memory_store_id"):
            return [WRITE_MEMORY]
        return []

    def begin(self, turn: Turn) -> None:
        config, generation = _config(turn), turn.generation
        # An imported turn is over already, and a handler would extract what was recalled all over again.
        is_exempt = generation.door_traits.is_past or generation.source == handlers.SOURCE
        if is_exempt or not recall.reads_knowledge(config):
            return
        started = clock.now()
        try:
            recalled = recall.recall(turn, config)
        except Exception:
            logger.exception("Recall failed for turn %s", turn.id)
            turn.add_step(recall.STEP_KIND, "Recall failed", {"problem": _FAILED}, since=started, failed=True)
            _raise_events(turn, [], config)
            return
        hits = recalled.hits
        if hits:
            turn.add_context(recall.as_context(hits))
        problem = embedder_problem()
        if problem:
            problem += " Only words were matched."
        data = {
            "hits": [hit.as_json() | {"by_topic": hit in recalled.by_topic} for hit in hits],
            "topic": asdict(recalled.topic) if recalled.topic else None,
            "events": _raise_events(turn, recalled.answers, config),
            "problem": problem,
        }
        turn.add_step(recall.STEP_KIND, _title(hits), data, since=started)

    def complete(self, turn: Turn) -> None:
        # Imports and replays feed no memory by themselves.
        if turn.generation.is_live and turn.found[any_rule_reading(turn.generation)]:
            queue_rules(turn.generation)


def _config(turn: Turn) -> dict[str, Any]:
    return turn.agent.knowledge if turn.agent else {}


def _raise_events(turn: Turn, hits: Sequence[Hit], config: dict[str, Any]) -> list[str]:
    confident = config.get("confident_score")
    if confident is None:
        confident = recall.DEFAULT_CONFIDENT_SCORE
    events = []
    if not hits:
        events.append("retrieval.empty")
    if max((hit.score for hit in hits), default=0) < confident:
        events.append("retrieval.low_confidence")
    for event in events:
        turn.add_event(event)
    return events


def _title(hits: Sequence[Hit]) -> str:
    memories = sum(hit.memory is not None for hit in hits)
    passages = len(hits) - memories
    parts = []
    if memories:
        parts.append(f"{memories} memor{pluralize(memories, 'y,ies')}")
    if passages:
        parts.append(f"{passages} wiki passage{pluralize(passages)}")
    return f"Recalled {' and '.join(parts) or 'nothing'}"
