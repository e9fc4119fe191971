"""Email jobs name their item in place of quoting it, and webhook events have a link."""

from typing import Any

from django.db import migrations

# The place of the subject among each job's arguments. The path follows it.
SUBJECT_AT = {"notifications.email_reviewers": 1, "notifications.email_reviewer": 2}


def name_what_emails_are_about(apps: Any, schema_editor: Any) -> None:
    for entry in apps.get_model("jobs", "OutboxEntry").objects.filter(name__in=SUBJECT_AT):
        place = SUBJECT_AT[entry.name]
        path = entry.args[place + 1]
        event = "signal.opened" if "/signals/" in path else "approval.created"
        entry.args = [*entry.args[:place], event, path.rpartition("/")[2]]
        entry.save(update_fields=["args"])


def link_waiting_events(apps: Any, schema_editor: Any) -> None:
    for delivery in apps.get_model("notifications", "Delivery").objects.filter(status="pending", path=""):
        data = delivery.data or {}
        pages = {
            "approval": f"approvals/{data.get('id')}",
            "signal": f"signals/{data.get('id')}",
            "generation": f"traces/{data.get('trace_id')}",
            "webhook": f"settings/webhooks/{delivery.webhook_id}",
        }
        delivery.path = f"/p/{delivery.project_id}/{pages[delivery.event.partition('.')[0]]}"
        delivery.save(update_fields=["path"])


class Migration(migrations.Migration):
    dependencies = [("notifications", "0004_slack_and_digests"), ("jobs", "0003_fill_error_kind")]

    operations = [
        migrations.RunPython(name_what_emails_are_about, migrations.RunPython.noop),
        migrations.RunPython(link_waiting_events, migrations.RunPython.noop),
    ]
