from typing import Any

from django.db import migrations

from naturali.masking.stand_ins import keyed


def key_marks(apps: Any, schema_editor: Any) -> None:
    """So that a trace which is under way still finds those that it shares a turn with."""
    marks = apps.get_model("transcripts", "ObservedMark").objects
    last_id = 0
    while batch := list(marks.filter(pk__gt=last_id).order_by("pk")[:500]):
        for mark in batch:
            mark.key = keyed(mark.key)
        marks.bulk_update(batch, ["key"])
        last_id = batch[-1].pk


class Migration(migrations.Migration):
    dependencies = [("transcripts", "0006_held_reviews")]

    operations = [migrations.RunPython(key_marks, migrations.RunPython.noop)]
