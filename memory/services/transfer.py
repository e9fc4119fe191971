"""A store as NDJSON: one memory a line, in the API's shape."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from memory.models import Memory, MemoryStore, Owner
from memory.selectors import access_store, list_memories
from memory.serializers import ImportedMemorySerializer, MemorySerializer
from memory.services.ledger import Origin
from memory.services.writing import Fact, check_owner, commit_write, prepare_write
from naturali.api.serializers import validate
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.core.db import release_connection
from naturali.core.errors import Invalid
from naturali.core.text import load_json
from naturali.projects.audit import record_event

EXPORT_BATCH = 500


@dataclass(frozen=True)
class Imported:
    created: int = 0
    superseded: int = 0
    skipped: int = 0
    ignored: int = 0  # lines for memories that were already retired when they were exported


def export_store(actor: Actor, store_id: str, *, include_invalidated: bool = False) -> Iterator[str]:
    return export_memories(list_memories(actor, store_id, include_invalidated=include_invalidated))


def export_memories(memories: QuerySet[Memory]) -> Iterator[str]:
    """Read in batches, so that a slow download holds no connection."""
    rest = memories = memories.order_by("created_at", "id")
    while batch := list(rest[:EXPORT_BATCH]):
        release_connection()
        yield "".join(json.dumps(line) + "\n" for line in MemorySerializer(batch, many=True).data)
        last = batch[-1]
        rest = memories.filter(
            Q(created_at__gt=last.created_at) | Q(id__gt=last.id), created_at__gte=last.created_at
        )


def import_store(*, actor: Actor, store_id: str, data: bytes | str) -> Imported:
    """All lines are checked first. Each is then an ordinary write, so importing twice is harmless."""
    store = access_store(actor, store_id, Can.MANAGE)
    facts = [_read_line(store, number, line) for number, line in _lines(data)]
    if not facts:
        raise Invalid(
            "There is nothing to import: give one JSON object a line, as in an export.", field="content"
        )
    origin = Origin.of_actor(actor)
    counts = Counter(_import_fact(store, fact, origin) for fact in facts)
    record_event(actor, "memory_store.imported", store, **counts)
    return Imported(**counts)


def _import_fact(store: MemoryStore, fact: Fact | None, origin: Origin) -> str:
    return commit_write(prepare_write(store, fact), origin).outcome if fact else "ignored"


def _lines(data: bytes | str) -> Iterator[tuple[int, str]]:
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise Invalid("The file is not UTF-8 or UTF-16 text.", field="content") from None
    numbered = enumerate(text.removeprefix("\ufeff").split("\n"), start=1)
    return ((number, line) for number, line in numbered if line.strip())


def _read_line(store: MemoryStore, number: int, line: str) -> Fact | None:
    try:
        fields = validate(ImportedMemorySerializer, _without_identity(load_json(line)))
        if fields.pop("invalidated_at", None):
            return None
        owner = Owner(fields.pop("tenant", ""), fields.pop("end_user", ""))
        check_owner(store, owner)
    except ValueError as error:
        raise Invalid(
            f"Line {number} is not a JSON object: {error}. Nothing was imported.", field="content"
        ) from None
    except Invalid as error:
        raise Invalid(f"Line {number}: {error.message} Nothing was imported.", field="content") from None
    stated_at = min(fields.pop("asserted_at", clock.now()), clock.now())
    return Fact(tags=fields.pop("tags", None) or {}, **fields, owner=owner, stated_at=stated_at)


def _without_identity(line: Any) -> dict[str, Any]:
    if not isinstance(line, dict):
        raise ValueError(f"it is a {type(line).__name__}")
    identity = set(MemorySerializer.Meta.fields) - set(ImportedMemorySerializer._declared_fields)
    return {name: value for name, value in line.items() if name not in identity}
