"""Importing a policy again leaves what people have retired or changed as it is."""

import pytest

from naturali.turns.messages import tool_definition
from wiki.models import ProceduralRule

POLICY = {
    "content": "- Always greet the guest by name.\n- Never cancel a booking.\n- Always offer a late checkout."
}
SUCCESSOR = {"text": "Always say hello."}
CHANGES = {
    "was deactivated here": lambda api, url: api.patch(url, {"status": "inactive"}),
    "was superseded here": lambda api, url: api.post(f"{url}/supersede", SUCCESSOR),
    "was deleted here": lambda api, url: api.delete(url),
    "has been changed here": lambda api, url: api.patch(url, {"action": "Ask the front desk."}),
}


def learn_of(play, *names):
    play(tools=[tool_definition(name, "", {"type": "object", "properties": {}}) for name in names]).reply()


@pytest.mark.parametrize("why", CHANGES)
@pytest.mark.parametrize("read_before", ["alike", "with no tools", "with other tools", "by an older version"])
def test_a_retired_rule_stays_retired_and_the_preview_says_so(owner, api, play, why, read_before):
    if read_before in ("alike", "with other tools"):
        learn_of(play, "cancel_booking" if read_before == "alike" else "get_weather")
    ban = api.post("rules/import", POLICY)["rules"][1]
    if read_before == "by an older version":
        ProceduralRule.objects.update(import_key="")
    CHANGES[why](api, f"rules/{ban['id']}")
    learn_of(play, "cancel_booking")

    again = api.post("rules/import", POLICY)
    assert again["rules"] == []
    assert [why in line["reason"] for line in again["skipped"]] == [False, True, False]
    preview = owner.client.post(f"/p/{owner.project.pk}/rules/import", POLICY).text
    assert "1 rule of this file was retired or edited here" in preview
    assert why in preview


def test_another_projects_export_brings_no_deleted_rule_back_unless_asked(api, outsider):
    outsider.api.post("rules", SUCCESSOR)
    file = {"filename": "rules.yaml", "content": outsider.api.send("GET", "rules/export").text}
    api.delete(f"rules/{api.post('rules/import', file)['rules'][0]['id']}")
    assert api.post("rules/import", file)["rules"] == []
    assert len(api.post("rules/import", file | {"include_retired": True})["rules"]) == 1
    assert api.post("rules/import", file | {"include_retired": True})["rules"] == []


def test_the_projects_own_export_restores_a_deleted_rule_and_no_other(api):
    deleted, paused, _ = (f"rules/{rule['id']}" for rule in api.post("rules/import", POLICY)["rules"])
    file = {"filename": "rules.yaml", "content": api.send("GET", "rules/export").text}
    api.delete(deleted)
    api.patch(paused, {"status": "inactive"})
    (restored,) = api.post("rules/import", file)["rules"]
    assert "greet" in restored["action"]
    assert "deleted after this file was exported" in restored["warnings"][0]


def test_a_line_that_was_changed_in_the_file_is_a_new_rule(api):
    id = api.post("rules/import", {"content": "- Always offer 5% off."})["rules"][0]["id"]
    api.delete(f"rules/{id}")
    assert len(api.post("rules/import", {"content": "- Always offer 10% off."})["rules"]) == 1
