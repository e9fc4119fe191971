import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from wiki.models import ProceduralRule

POLICY = "# Café\r\n\r\n- Refunds over €200 need a manager.\r\n- Be brief.\r\n- Never say “<b>cheap</b>”.\r\n"


def test_a_file_is_previewed_and_only_the_ticked_rules_are_added(open_page, member, play):
    play().reply()
    page = open_page(member, "rules/import")
    file = {"name": "policy.md", "mimeType": "text/markdown", "buffer": POLICY.encode("cp1252")}
    page.get_by_label("File").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Refunds over €200 need a manager.").wait_for()
    assert not ProceduralRule.objects.exists()

    page.get_by_label("Be brief.").uncheck()
    page.get_by_label("Enforce it. Every such call").check()
    page.get_by_role("button", name="Import the ticked rules").click()

    page.get_by_text("Imported 2 rules.").first.wait_for()
    assert dict(ProceduralRule.objects.values_list("action", "mode")) == {
        "Refunds over €200 need a manager.": "approve",
        "Never say “<b>cheap</b>”.": "instruct",
    }


def test_the_preview_says_when_there_are_no_tools_to_check(member, project, play):
    def preview():
        return member.client.post(f"/p/{project.id}/rules/import", {"content": POLICY}).text

    assert "has seen no tools yet" in preview()
    play().reply()
    assert "has seen no tools yet" not in preview()


def test_a_policy_that_came_before_the_tools_gets_its_checks_when_imported_again(member, api, project, play):
    def import_policy():
        content = (
            "- Always look up the order before issuing a refund.\n- Make at most one tool call at a time."
        )
        api.post("rules/import", {"filename": "policy.md", "content": content})
        return dict(ProceduralRule.objects.filter(status="active").values_list("pk", "check_json"))

    def is_offered():
        return "import the policy again" in member.client.get(f"/p/{project.id}/rules/backtest").text

    before = import_policy()
    assert sum(map(bool, before.values())) == 1
    assert not is_offered()
    play().reply()
    assert is_offered()

    after = import_policy()
    assert len(after) == 2
    assert after[ProceduralRule.objects.get(status="superseded").superseded_by_id]
    assert not is_offered()
    assert import_policy() == after


def test_a_file_that_is_not_text_is_refused_with_the_remedy(member, project):
    file = SimpleUploadedFile("policy.docx", b"PK\x03\x04\x14\x00")
    response = member.client.post(f"/p/{project.id}/rules/import", {"file": file})
    assert response.status_code == 422
    assert "Save it as a text file" in response.text


def test_a_viewer_may_export_but_not_import(viewer, api, project):
    api.post("rules", {"text": "Be brief."})
    assert "action: Be brief." in viewer.client.get(f"/p/{project.id}/rules/export").text
    assert viewer.client.get(f"/p/{project.id}/rules/import").status_code == 403


def test_a_pasted_export_is_read_as_an_export(owner, outsider, api, project):
    space = api.post("spaces", {"name": "Acme", "scope": {"tenant": "acme"}})
    api.post("rules", {"text": "Be brief.", "space_id": space["id"]})
    exported = owner.client.get(f"/p/{project.id}/rules/export").text
    sent = {"content": exported.replace("\n", "\r\n"), "confirm": "1", "keep": ["0", "1", "2"]}
    outsider.client.post(f"/p/{outsider.project.id}/rules/import", sent)
    (rule,) = outsider.api.get("rules")["data"]
    assert (rule["action"], rule["scope"]) == ("Be brief.", {"tenant": "acme"})


@pytest.mark.parametrize(("title", "shown"), [("Hand off to sales.", False), ("Rivals.", True)])
def test_the_preview_shows_a_title_only_if_it_adds_something(member, project, title, shown):
    content = json.dumps([{"title": title, "trigger": {"type": "always"}, "action": "Hand off to sales."}])
    preview = member.client.post(f"/p/{project.id}/rules/import", {"content": content}).text
    label = re.search(r'<label for="keep-\d+"[^>]*>(.*?)</label>', preview)[1]
    assert strip_tags(label) == (f"{title} Hand off to sales." if shown else "Hand off to sales.")
