"""The firing of a hold that expired awaited its decision for ever. Tallies count it as unchecked already."""

from typing import Any

from django.db import migrations


def close_firings(apps: Any, schema_editor: Any) -> None:
    expired = apps.get_model("approvals", "Approval").objects.filter(status="expired")
    waiting = apps.get_model("wiki", "Firing").objects.filter(held=True, verdict="")
    waiting.filter(approval_id__in=expired.values("pk")).update(
        verdict="unchecked", evidence="The request ended before anybody decided it."
    )


class Migration(migrations.Migration):
    dependencies = [("approvals", "0006_upgrade_proposed_checks"), ("wiki", "0003_count_held_calls_once")]
    operations = [migrations.RunPython(close_firings, migrations.RunPython.noop)]
