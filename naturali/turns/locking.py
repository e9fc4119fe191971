"""Taking a turn's locks, and in the same statement reading what others may have changed."""

from collections.abc import Iterator, Sequence
from typing import Any

from naturali.core import sql
from naturali.turns.models import Generation, Transcript
from naturali.turns.parts.formats import NAMES
from naturali.turns.parts.reading import pointer_of

_CHANGING = ("status", "expires_at", "events", "erased_at", "conversation_id", "kept_values")
_ITS_OWN = ", ".join(f"turn.{name}" for name in _CHANGING)
_THE_TURN = "WHERE turn.project_id = %s AND turn.id = %s"
_TRANSCRIPT = f"{sql.columns(Transcript, 'transcript')}, names.text"
_POINTERS = [pointer_of(name) for name in Transcript.VALUES]
_ITS_POINTERS = ", ".join(f"transcript.{name}" for name in _POINTERS)
_WITH_NAMES = "LEFT JOIN turns_part AS names ON names.id = transcript.tool_names_part_id"


def lock_conversation(project_id: str, conversation_id: str | None) -> str:
    """So that two turns of one conversation cannot both be "the first" to make a call. Returns its `kept_values`."""
    if not conversation_id:
        return ""
    statement = f"""
        SELECT kept_values FROM agents_conversation WHERE project_id = %s AND id = %s
        {sql.for_update("agents_conversation")}
    """
    return "".join(sql.column(statement, [project_id, conversation_id]))


def lock_turn(generation: Generation, look_ups: Sequence[sql.LookUp]) -> sql.Found:
    """With its transcript. One that has been read already keeps its values, and learns which parts are stored."""
    has_transcript = Generation.transcript.is_cached(generation)
    wanted, with_names = (_ITS_POINTERS, "") if has_transcript else (_TRANSCRIPT, _WITH_NAMES)
    selection = f"""
        {_ITS_OWN}, {wanted} FROM turns_generation AS turn
        JOIN turns_transcript AS transcript ON transcript.generation_id = turn.id {with_names}
        {_THE_TURN} {sql.for_update("turn, transcript")}
    """
    found = sql.Found()
    row = found.ask_beside(look_ups, selection, [generation.project_id, generation.id])
    if row is None:
        raise Generation.DoesNotExist(generation.id)
    values = iter(row)
    sql.take_fields(generation, _CHANGING, values)
    if has_transcript:
        sql.take_fields(generation.transcript, _POINTERS, values)
    else:
        _take_transcript(generation, values)
    return found


def read_transcript(generation: Generation) -> None:
    statement = f"""
        SELECT {_TRANSCRIPT} FROM turns_transcript AS transcript {_WITH_NAMES}
        WHERE CAST(transcript.project_id AS text) = %s AND transcript.generation_id = %s
    """
    _take_transcript(generation, sql.joined(statement, [generation.project_id, generation.id]))


def _take_transcript(generation: Generation, values: Iterator[Any]) -> None:
    """With the names of its tools, which every call to the gate needs."""
    transcript = sql.take(Transcript, values)
    if transcript is None:
        raise Transcript.DoesNotExist(generation.id)
    if names := next(values):
        transcript.tool_names = NAMES.read(names)
    generation.transcript = transcript
