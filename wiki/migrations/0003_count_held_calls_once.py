"""A held call was counted each time the agent made it, and as prevented even when it then ran."""

from typing import Any

from django.db import migrations
from django.db.models import F
from django.utils import timezone


def count_held_calls_once(apps: Any, schema_editor: Any) -> None:
    calls = apps.get_model("turns", "ToolCall").objects.exclude(approval_id="")
    released = set(calls.filter(made=True).values_list("approval_id", flat=True))
    firings = apps.get_model("wiki", "Firing").objects
    tallies = apps.get_model("wiki", "RuleTally").objects
    held = firings.filter(call__in=calls).order_by("call_id")
    seen: set[tuple[str, str]] = set()
    for firing_id, approval_id in list(held.values_list("pk", "call__approval_id")):
        firing = firings.get(pk=firing_id)
        before = _counts(firing)
        firing.approval_id, firing.is_repeat = approval_id, (approval_id, firing.rule_id) in seen
        firing.prevented = firing.prevented and approval_id not in released
        firing.save(update_fields=["approval_id", "is_repeat", "prevented"])
        seen.add((approval_id, firing.rule_id))
        if firing.tallied and (too_many := before - _counts(firing)):
            cell = {name: getattr(firing, name) for name in ("project_id", "rule_id", "rule_version")}
            tally = tallies.filter(day=timezone.localdate(firing.occurred_at), **cell)
            tally.update(**{name: F(name) - 1 for name in too_many})


def _counts(firing: Any) -> set[str]:
    """The columns of a tally to which it adds one."""
    columns = {
        "fired": True,
        firing.verdict or "unchecked": firing.injected,
        "prevented": firing.prevented,
        "overridden": firing.overridden_by_id,
    }
    return {name for name, holds in columns.items() if holds and not firing.is_repeat}


class Migration(migrations.Migration):
    dependencies = [("wiki", "0002_repeat_firings"), ("turns", "0001_initial")]
    operations = [migrations.RunPython(count_held_calls_once, migrations.RunPython.noop)]
