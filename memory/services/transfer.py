"""A store as NDJSON: one memory a line, in the API's shape."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from memory.models import Memory, MemoryStore, Owner
from memory.selectors.memories import list_memories
from memory.selectors.stores import access_store
from memory.serializers.memories import ImportedMemorySerializer, MemorySerializer
from memory.services.ledger import Origin
from memory.services.writing import Fact, check_owner, commit_write, prepare_write
from naturali.api.serializers import validate
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.db import release_connection
from naturali.core.errors import Invalid
from naturali.core.json_rows import read_rows
from naturali.core.text import clean_json
from naturali.projects.audit import record_event

EXPORT_BATCH = 500
MAX_ROWS = 50_000  # more than 20 MB of an export
CLOCK_SKEW = timedelta(days=1)  # a time without its zone can be this far ahead
_LIST_OF_ROWS = re.compile(r'(\{\s*"memories"\s*:\s*)?\[')
_OUR_SOURCE = re.compile(r"(?:conv|gen)_\w{16}")


@dataclass(frozen=True)
class Imported:
    created: int = 0
    superseded: int = 0
    skipped: int = 0
    ignored: int = 0  # lines for memories that were already retired when they were exported


def export_store(actor: Actor, store_id: str) -> Iterator[str]:
    return export_memories(list_memories(actor, store_id))


def export_memories(memories: QuerySet[Memory]) -> Iterator[str]:
    """Read in batches, so that a slow download holds no connection."""
    memories = memories.order_by("created_at", "id")
    rest = memories
    while batch := list(rest[:EXPORT_BATCH]):
        release_connection()
        yield "".join(json.dumps(line) + "\n" for line in MemorySerializer(batch, many=True).data)
        last = batch[-1]
        rest = memories.filter(
            Q(created_at__gt=last.created_at) | Q(id__gt=last.id), created_at__gte=last.created_at
        )


def import_store(*, actor: Actor, store_id: str, text: str) -> Imported:
    """All lines are checked first. Each is then an ordinary write, so importing twice is harmless."""
    store = access_store(actor, store_id, Can.MANAGE)
    rows = _rows_in(text)
    facts = [_read_line(store, *row) for row in rows]
    if not facts:
        raise Invalid(
            "There is nothing to import: give one JSON object a line, as in an export.", field="content"
        )
    origin = Origin.of_actor(actor)
    counts = Counter(_import_fact(store, fact, origin) for fact in facts)
    record_event(actor, "memory_store.imported", store, **counts)
    return Imported(**counts)


def _rows_in(text: str) -> list[tuple[int, Any, str]]:
    rows = list(islice(read_rows(text, _LIST_OF_ROWS), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        message = f"The file has more than {MAX_ROWS:,} rows. Import it in parts. Nothing was imported."
        raise Invalid(message, field="content")
    return rows


def _import_fact(store: MemoryStore, fact: Fact | None, origin: Origin) -> str:
    if fact is None:
        return "ignored"
    return commit_write(prepare_write(store, fact), origin).outcome


def _read_line(store: MemoryStore, number: int, value: Any, problem: str) -> Fact | None:
    try:
        if problem or not isinstance(value, dict):
            raise Invalid(problem or "This is not a JSON object.")
        fields = validate(ImportedMemorySerializer, _storable(value))
        if fields.get("invalidated_at") or fields.get("superseded_by_memory_id"):
            return None
        fact = _as_fact(fields)
        check_owner(store, fact.owner)
    except Invalid as error:
        raise Invalid(f"Line {number}: {error.message} Nothing was imported.", field="content") from None
    return fact


def _storable(row: dict[str, Any]) -> Any:
    if type(row.get("id")) is int:
        row = row | {"id": str(row["id"])}
    try:
        return clean_json(row)
    except ValueError as error:
        raise Invalid(f"This cannot be stored: {error}.") from None


def _as_fact(fields: dict[str, Any]) -> Fact:
    """It gets an id of this store. One that another system gave it is kept in its metadata."""
    metadata = fields.get("metadata")
    if fields.get("id") and not fields["id"].startswith(f"{Memory.id_prefix}_"):
        metadata = (metadata or {}) | {"imported_id": fields["id"]}
    history: dict[str, Any] = _times(fields)
    stated_at = history.pop("asserted_at", None) or history.get("created_at") or history.get("updated_at")
    return Fact(
        fields["content"],
        Owner(fields.get("tenant", ""), fields.get("end_user", "")),
        fields.get("tags") or {},
        metadata,
        source_type=fields.get("source_type", Memory.SourceType.MANUAL),
        source_id=fields.get("source_id", ""),
        anonymous_source=_anonymous_source(fields),
        stated_at=stated_at,
        history=history | {"version": fields.get("version") or 1},
    )


def _times(fields: dict[str, Any]) -> dict[str, datetime]:
    now = clock.now()
    given = {name: fields[name] for name in ("asserted_at", "created_at", "updated_at") if fields.get(name)}
    for name, time in given.items():
        if time > now + CLOCK_SKEW:
            raise Invalid(f"{name} lies in the future, so nothing could correct this fact.")
    return {name: min(time, now) for name, time in given.items()}


def _anonymous_source(fields: dict[str, Any]) -> str:
    """Whether it is private is for the importing store to say, so only where it came from is taken over."""
    source: str = fields.get("anonymous_source") or fields.get("private_to", "")
    if fields.get("end_user"):
        if source:
            raise Invalid("A memory of an end user has no private_to or anonymous_source.")
        return ""
    if not source and "anonymous_source" not in fields and _OUR_SOURCE.fullmatch(fields.get("source_id", "")):
        return str(fields["source_id"])  # an export from before memories could be private
    return source
