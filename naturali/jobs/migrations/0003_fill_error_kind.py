"""An error was stored as "Kind: message", or as a sentence of ours with no colon."""

from typing import Any

from django.db import migrations


def fill_error_kind(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("jobs", "OutboxEntry").objects
    for pk, error in list(entries.exclude(error="").values_list("pk", "error")):
        entries.filter(pk=pk).update(error_kind=error.partition(": ")[0])


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_error_kind")]
    operations = [migrations.RunPython(fill_error_kind, migrations.RunPython.noop)]
