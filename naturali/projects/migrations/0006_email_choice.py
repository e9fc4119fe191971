from typing import Any

from django.db import migrations, models


def keep_emails_off(apps: Any, schema_editor: Any) -> None:
    apps.get_model("projects", "User").objects.filter(emails_enabled=False).update(emails="never")


def keep_switch_off(apps: Any, schema_editor: Any) -> None:
    apps.get_model("projects", "User").objects.filter(emails="never").update(emails_enabled=False)


class Migration(migrations.Migration):
    dependencies = [("projects", "0005_single_sign_on")]

    operations = [
        migrations.AddField(
            model_name="user",
            name="emails",
            field=models.CharField(
                choices=[("at_once", "At once"), ("digest", "A daily digest"), ("never", "Nothing")],
                default="at_once",
                max_length=10,
            ),
        ),
        migrations.RunPython(keep_emails_off, keep_switch_off),
        migrations.RemoveField(model_name="user", name="emails_enabled"),
    ]
