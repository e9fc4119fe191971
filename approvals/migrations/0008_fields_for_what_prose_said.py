"""Three facts about an item could be read only from its sentences. Each gets a field."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("approvals", "0007_close_firings_of_expired_holds")]
    operations = [
        migrations.AddField("approval", "check_evidence", models.TextField(blank=True)),
        migrations.AddField("approval", "heard_words", models.TextField(blank=True)),
        migrations.AddField("approval", "was_overtaken", models.BooleanField(default=False)),
    ]
