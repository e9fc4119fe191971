from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("turns", "0007_move_into_parts")]
    operations = [
        migrations.RemoveField("generation", "prior_calls"),
        migrations.RemoveField("generation", "tool_names"),
        migrations.RemoveField("transcript", "context"),
        migrations.RemoveField("transcript", "input"),
        migrations.RemoveField("transcript", "instructions"),
        migrations.RemoveField("transcript", "output"),
    ]
