"""Calls that were made before there was a record of them count too. The digests are `counting.digests`' own."""

import hashlib
import json
from itertools import islice
from typing import Any

from django.apps.registry import Apps
from django.db import migrations

BATCH = 500


def _canonical(value: Any) -> str:
    def whole_if_possible(digits: str) -> float:
        return int(float(digits)) if float(digits).is_integer() else float(digits)

    parsed = json.loads(json.dumps(value), parse_float=whole_if_possible)
    return json.dumps(parsed, sort_keys=True, separators=(",", ":"))


def _digest(*parts: str) -> str:
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()[:32]


def _spelling(value: Any) -> str:
    if isinstance(value, list):
        return _canonical([_spelling(item) for item in value])
    return (value if isinstance(value, str) else _canonical(value)).strip().casefold()


def name_outcomes(apps: Apps, schema_editor: object) -> None:
    calls: Any = apps.get_model("turns", "ToolCall").objects  # as it was: today's model has no `ok`
    calls.filter(ok=True).update(outcome="succeeded")
    calls.filter(ok=False).update(outcome="failed")


def count_calls(apps: Apps, schema_editor: object) -> None:
    made = apps.get_model("turns", "ToolCall").objects.filter(made=True).exclude(generation__door="replay")
    rows = made.order_by("pk").values(
        *("pk", "project_id", "generation_id", "name", "arguments", "edited_arguments", "ok", "created_at"),
        *(f"generation__{name}" for name in ("conversation_id", "tenant", "end_user", "door", "occurred_at")),
    )
    pending = rows.iterator(BATCH)
    while batch := list(islice(pending, BATCH)):
        _count_batch(apps, batch)


def _count_batch(apps: Apps, rows: list[dict[str, Any]]) -> None:
    CountedCall, CountedArgument = (apps.get_model("turns", n) for n in ("CountedCall", "CountedArgument"))
    calls = CountedCall.objects.bulk_create([CountedCall(**_counted(row)) for row in rows])
    CountedArgument.objects.bulk_create(
        CountedArgument(
            project_id=call.project_id,
            call_id=call.pk,
            name=_digest(call.project_id, name),
            value=_digest(call.tool, name, _spelling(value)),
        )
        for call, row in zip(calls, rows, strict=True)
        for name, value in _arguments(row).items()
        if value is not None
    )


def _counted(row: dict[str, Any]) -> dict[str, Any]:
    project_id, tenant, end_user = row["project_id"], row["generation__tenant"], row["generation__end_user"]
    is_live = row["generation__door"] != "import"
    return {
        "project_id": project_id,
        "attempt_id": row["pk"],
        "generation_id": row["generation_id"],
        "conversation_id": row["generation__conversation_id"] or "",
        "tool": _digest(project_id, tenant, row["name"]),
        "end_user": _digest(project_id, tenant, end_user) if end_user else "",
        "is_live": is_live,
        "failed": row["ok"] is False,
        "made_at": row["created_at"] if is_live else row["generation__occurred_at"],
    }


def _arguments(row: dict[str, Any]) -> dict[str, Any]:
    arguments = row["arguments"] if row["edited_arguments"] is None else row["edited_arguments"]
    return arguments if isinstance(arguments, dict) else {}


class Migration(migrations.Migration):
    dependencies = [("turns", "0003_outcomes_and_counts")]
    operations = [migrations.RunPython(name_outcomes), migrations.RunPython(count_calls)]
