"""What an upgrade does to the revisions and marks that were stored before it."""

from importlib import import_module

from django.apps import apps

from wiki.models import ProceduralRule, Revision

migration = import_module("wiki.migrations.0004_revision_place_and_import_key")


def test_the_next_change_of_an_old_rule_shows_in_its_history(owner, api):
    id = api.post("rules", {"text": "Always be brief."})["id"]
    api.patch(f"rules/{id}", {"priority": "high"})
    api.delete(f"rules/{api.post('rules', {'text': 'Always be kind.'})['id']}")
    Revision.objects.update(status="", type="", space_id="")
    migration.note_current_places(apps, None)
    api.patch(f"rules/{id}", {"status": "inactive"})
    history = owner.client.get(f"/p/{owner.project.pk}/rules/{id}/history").text
    assert history.count("<del>Status: active</del><ins>Status: inactive</ins>") == 1
    assert history.count("<del>") == 2


def test_a_mark_on_a_superseded_rule_passes_to_its_last_successor(api):
    first = last = api.post("rules", {"text": "Always be brief."})["id"]
    for text in ("Always be briefer.", "Always be terse."):
        last = api.post(f"rules/{last}/supersede", {"text": text})["id"]
    marker = api.post("rules", {"text": "Always explain at length."})["id"]
    ProceduralRule.objects.filter(pk=marker).update(conflicts_with=[first])
    migration.point_marks_at_successors(apps, None)
    assert api.get(f"rules/{marker}")["conflicts_with"] == [last]
