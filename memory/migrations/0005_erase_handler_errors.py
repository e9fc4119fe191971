"""Erasing an end user used to leave a memory rule's error, which may quote them, in the turn's summary."""

from typing import Any

from django.db import migrations


def erase_errors(apps: Any, editor: Any) -> None:
    turns = apps.get_model("turns", "Generation").objects
    erased = turns.filter(erased_at__isnull=False, extraction__isnull=False)
    for id, extraction in list(erased.values_list("pk", "extraction")):
        for summary in extraction.values():
            if "error" in summary:
                summary["error"] = "Erased."
        turns.filter(pk=id).update(extraction=extraction)


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_keep_anonymous_facts_private")]
    operations = [migrations.RunPython(erase_errors, migrations.RunPython.noop)]
