from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0002_search_indexes"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="shelf",
            name="one_shelf_per_owner",
        ),
        migrations.RemoveIndex(
            model_name="shelf",
            name="shelf_by_owner",
        ),
        migrations.AddField(
            model_name="assertion",
            name="added_tags",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="assertion",
            name="anonymous_source",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="assertion",
            name="private_to",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="assertion",
            name="stated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="anonymous_source",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="memory",
            name="private_to",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="memoryconflict",
            name="undone_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memorystore",
            name="share_anonymous_turns",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="shelf",
            name="private_to",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AlterField(
            model_name="assertion",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("created", "Created"),
                    ("superseded", "Superseded"),
                    ("skipped", "Skipped"),
                    ("retracted", "Retracted"),
                    ("edited", "Edited"),
                    ("restored", "Restored"),
                    ("reverted", "Reverted"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="shelf",
            index=models.Index(fields=["project", "end_user", "tenant", "private_to"], name="shelf_by_owner"),
        ),
        migrations.AddConstraint(
            model_name="shelf",
            constraint=models.UniqueConstraint(
                fields=("store", "end_user", "tenant", "private_to"), name="one_shelf_per_owner"
            ),
        ),
    ]
