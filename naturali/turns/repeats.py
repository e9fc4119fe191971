"""A reply can be lost on its way, with a call in it that is approved or counted only once.

A caller that then repeats its request gets the same calls, under the same ids.
"""

import json
from datetime import datetime, timedelta
from typing import Any

from naturali.agents.models import Agent
from naturali.core import sql
from naturali.core.crypto import digest
from naturali.masking.stand_ins import forms_of
from naturali.turns import pipeline
from naturali.turns.doors import Door
from naturali.turns.models import Decision, Generation
from naturali.turns.pipeline.begin import IDLE_LIMIT
from naturali.turns.turn import Turn

# With no end user and no conversation, the same words some time later are more likely another customer's.
ANONYMOUS_REPEAT_TIME = timedelta(minutes=10)


def key_of(agent: Agent, door: Door, *request: Any) -> str:
    return digest(json.dumps([agent.id, door, *request], sort_keys=True))


def find_undelivered(project_id: str, key: str, asked_at: datetime) -> Turn | None:
    """The turn that answered this very request with calls, which have no result yet and may still run."""
    keys = forms_of(key)
    statement = f"""
        SELECT * FROM turns_generation WHERE CAST(project_id AS text) = %s AND repeat_key IN ({sql.placeholders(keys)})
        AND CAST(status AS text) = %s ORDER BY created_at DESC LIMIT 1
    """
    generation = sql.first_row(Generation, statement, [project_id, *keys, Generation.Status.REQUIRES_ACTION])
    if generation is None or not _is_in_time(generation, asked_at):
        return None
    turn = Turn(generation)
    if not turn.awaited_calls or _is_now_blocked(turn):
        return None
    turn.is_repeat = True
    return turn


def _is_in_time(generation: Generation, asked_at: datetime) -> bool:
    """A request that came before the reply left is a parallel one, and its caller would run the call too."""
    assert generation.expires_at is not None
    replied_at = generation.expires_at - IDLE_LIMIT
    if generation.end_user or generation.conversation_id:
        return replied_at <= asked_at < generation.expires_at
    return replied_at <= asked_at < replied_at + ANONYMOUS_REPEAT_TIME


def _is_now_blocked(turn: Turn) -> bool:
    rulings = (pipeline.recheck_call(turn, each, each.final_arguments) for each in turn.awaited_calls)
    return any(ruling.decision == Decision.BLOCK for ruling in rulings)
