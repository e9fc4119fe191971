"""`Shelf` becomes `OwnerPartition`.

The table and the column are renamed by plain SQL. Left to itself, Django would rebuild `memory_passage` on SQLite,
which copies every vector and drops the triggers that feed the word index.
"""

from django.db import migrations, models

RENAME = (
    "ALTER TABLE memory_shelf RENAME TO memory_ownerpartition",
    "ALTER TABLE memory_passage RENAME COLUMN shelf_id TO partition_id",
)
RENAME_BACK = (
    "ALTER TABLE memory_passage RENAME COLUMN partition_id TO shelf_id",
    "ALTER TABLE memory_ownerpartition RENAME TO memory_shelf",
)


class Migration(migrations.Migration):
    dependencies = [("memory", "0005_erase_handler_errors")]
    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunSQL(RENAME, RENAME_BACK)],
            state_operations=[
                migrations.RenameModel("Shelf", "OwnerPartition"),
                migrations.RenameField("passage", "shelf", "partition"),
                migrations.AlterModelOptions("ownerpartition", {}),
                migrations.AlterField(
                    "ownerpartition",
                    "store",
                    models.ForeignKey(
                        "memory.memorystore", models.CASCADE, null=True, related_name="partitions"
                    ),
                ),
            ],
        ),
        migrations.RenameIndex("ownerpartition", new_name="partition_by_owner", old_name="shelf_by_owner"),
        migrations.RemoveConstraint("ownerpartition", "one_shelf_per_owner"),
        migrations.RemoveConstraint("ownerpartition", "one_shelf_per_wiki_scope"),
        migrations.AddConstraint(
            "ownerpartition",
            models.UniqueConstraint(
                fields=["store", "end_user", "tenant", "private_to"], name="one_partition_per_owner"
            ),
        ),
        migrations.AddConstraint(
            "ownerpartition",
            models.UniqueConstraint(
                fields=["project", "end_user", "tenant", "agent_id", "agent_role"],
                condition=models.Q(store__isnull=True),
                name="one_partition_per_wiki_scope",
            ),
        ),
    ]
