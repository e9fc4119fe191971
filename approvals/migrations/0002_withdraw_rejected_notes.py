"""A customer's note used to stay in force after its proposal had been rejected."""

from typing import Any
from uuid import uuid4

from django.db import migrations
from django.utils import timezone

HEARD = "The agent took this from a conversation, so the words may be a customer's: "


def _plain(words: str) -> str:
    return " ".join(words.casefold().split()).rstrip(".")


def withdraw_rejected_notes(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("approvals", "Approval").objects
    rejected = items.filter(origin="rule_proposal", status="rejected", reasoning__startswith=HEARD)
    turned_down = {
        (f"agent:{agent_id}", _plain(reasoning.removeprefix(HEARD)[1:-1]))
        for agent_id, reasoning in rejected.values_list("agent_id", "reasoning")
    }
    rules = apps.get_model("wiki", "ProceduralRule").objects
    for note in list(rules.filter(status="active", source__startswith="agent:").exclude(end_user="")):
        if (note.source, _plain(note.action)) in turned_down:
            _deactivate(apps, note)


def _deactivate(apps: Any, note: Any) -> None:
    now, version = timezone.now(), note.version + 1
    page = apps.get_model("wiki", "Page").objects.filter(pk=note.pk)
    page.update(status="inactive", version=version, updated_at=now)
    revision = apps.get_model("wiki", "Revision").objects.get(page_id=note.pk, version=note.version)
    revision.pk, revision.version, revision.change, revision.created_at = None, version, "deactivated", now
    revision.actor_kind, revision.actor_id, revision.actor_name = "system", "system", "Naturali"
    revision.save()
    apps.get_model("wiki", "RuleSetVersion").objects.filter(key=note.project_id).update(token=uuid4().hex)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0001_initial"), ("wiki", "0001_initial")]
    operations = [migrations.RunPython(withdraw_rejected_notes, migrations.RunPython.noop)]
