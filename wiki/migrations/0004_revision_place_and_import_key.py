from typing import Any

from django.db import migrations, models
from django.db.models import Exists, OuterRef, Subquery, Value
from django.db.models.functions import Coalesce

LINKS = ("conflicts_with", "compatible_with")


def note_current_places(apps: Any, schema_editor: Any) -> None:
    """The next change of each page is compared with its latest revision. Older ones cannot be known."""
    page = apps.get_model("wiki", "Page")._base_manager.filter(
        pk=OuterRef("page_id"), version=OuterRef("version")
    )
    apps.get_model("wiki", "Revision").objects.filter(Exists(page)).update(
        status=Subquery(page.values("status")),
        type=Subquery(page.values("type")),
        space_id=Coalesce(Subquery(page.values("space_id")), Value(""), output_field=models.CharField()),
    )


def point_marks_at_successors(apps: Any, schema_editor: Any) -> None:
    rules = apps.get_model("wiki", "ProceduralRule")._base_manager
    successors = dict(rules.filter(superseded_by__isnull=False).values_list("pk", "superseded_by_id"))

    def latest(id: str) -> str:
        while id in successors:
            id = successors[id]
        return id

    for row in list(rules.filter(status__in=["active", "inactive"]).values("pk", *LINKS)):
        taken = {row["pk"], *row["conflicts_with"], *row["compatible_with"]}
        links: dict[str, list[str]] = {name: [] for name in LINKS}
        for name in LINKS:
            for id in row[name]:
                if latest(id) == id or latest(id) not in taken:
                    links[name].append(latest(id))
                    taken.add(latest(id))
        if any(links[name] != row[name] for name in LINKS):
            rules.filter(pk=row["pk"]).update(**links)


class Migration(migrations.Migration):
    dependencies = [("wiki", "0003_count_held_calls_once")]

    operations = [
        migrations.AddField("revision", "status", models.CharField(blank=True, default="", max_length=10)),
        migrations.AddField("revision", "type", models.CharField(blank=True, default="", max_length=10)),
        migrations.AddField("revision", "space_id", models.CharField(blank=True, default="", max_length=32)),
        migrations.AddField(
            "proceduralrule", "import_key", models.CharField(blank=True, default="", max_length=64)
        ),
        migrations.RunPython(note_current_places, migrations.RunPython.noop),
        migrations.RunPython(point_marks_at_successors, migrations.RunPython.noop),
    ]
