from typing import Any

from django.db import migrations, models

POINTERS = [
    ("transcript", "input_part"),
    ("transcript", "output_part"),
    ("transcript", "instructions_part"),
    ("transcript", "context_part"),
    ("transcript", "tool_names_part"),
    ("transcript", "prior_calls_part"),
    ("step", "parameters_part"),
    ("step", "input_part"),
]


def _pointer() -> "models.ForeignKey[Any]":
    return models.ForeignKey("turns.part", models.DO_NOTHING, null=True, related_name="+", db_index=False)


def _index(model: str, field: str) -> migrations.AddIndex:
    is_set = models.Q((f"{field}__isnull", False))
    return migrations.AddIndex(model, models.Index(fields=[field], condition=is_set, name=f"{model}_{field}"))


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_key_makers_from_audit_log"), ("turns", "0005_remove_toolcall_ok")]
    operations = [
        migrations.CreateModel(
            "Part",
            [
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "project",
                    models.ForeignKey("projects.project", models.CASCADE, related_name="+", db_index=False),
                ),
                ("text", models.TextField(blank=True)),
                ("left", _pointer()),
                ("right", _pointer()),
            ],
        ),
        _index("part", "left"),
        _index("part", "right"),
        migrations.AlterField(
            "transcript",
            "generation",
            models.OneToOneField(
                "turns.generation",
                models.DO_NOTHING,
                primary_key=True,
                serialize=False,
                related_name="transcript",
            ),
        ),
        migrations.AddField("transcript", "input_count", models.PositiveIntegerField(default=0)),
        *(migrations.AddField(model, field, _pointer()) for model, field in POINTERS),
        *(_index(model, field) for model, field in POINTERS),
    ]
