from typing import Any

from django.db import migrations

BATCH = 500


def add_review(apps: Any, schema_editor: Any) -> None:
    """Restoring a version brings back all of its fields, so each has to say that it named nobody."""
    revisions = apps.get_model("wiki", "Revision").objects
    ids = list(revisions.filter(rule__has_key="trigger").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        batch = list(revisions.filter(pk__in=ids[start : start + BATCH]).only("rule"))
        for revision in batch:
            revision.rule["review"] = None
        revisions.bulk_update(batch, ["rule"])


class Migration(migrations.Migration):
    dependencies = [("wiki", "0019_who_decides")]

    operations = [migrations.RunPython(add_review, migrations.RunPython.noop)]
