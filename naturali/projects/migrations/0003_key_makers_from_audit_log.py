from typing import Any

from django.db import migrations


def name_makers(apps: Any, schema_editor: Any) -> None:
    """In the order of the log, so that a key's maker is known before the keys that it made."""
    events = apps.get_model("projects", "AuditEvent").objects.filter(action="api_key.created")
    keys = apps.get_model("projects", "ApiKey").objects
    people = {id: id for id in apps.get_model("projects", "User").objects.values_list("pk", flat=True)}
    for event in events.order_by("id"):
        people[event.target_id] = people.get(event.actor_id)
        keys.filter(pk=event.target_id).update(
            created_by=event.actor_id, created_by_name=event.actor_name, keeper_id=people[event.target_id]
        )


class Migration(migrations.Migration):
    dependencies = [("projects", "0002_key_makers")]
    operations = [migrations.RunPython(name_makers, migrations.RunPython.noop)]
