"""Agents are now told how a released call went. One that ended before this would be stale news."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F


def mark_told(apps: Apps, schema_editor: object) -> None:
    items = apps.get_model("approvals", "Approval").objects
    ended = items.filter(status="approved", told_at=None, outcome__in=["succeeded", "failed"])
    # A hosted agent that has not heard yet still has its continuation to come.
    ended.exclude(generation__door="hosted").update(told_at=F("resolved_at"))


class Migration(migrations.Migration):
    dependencies = [("approvals", "0004_edited_rule")]
    operations = [migrations.RunPython(mark_told, migrations.RunPython.noop)]
