"""What somebody meets who brings a project its first rules."""

from django.core.files.uploadedfile import SimpleUploadedFile


def test_the_editor_starts_from_a_tool_that_this_project_has(member, project, play):
    url = f"/p/{project.id}/rules/new"
    assert "Never call" not in member.client.get(url).text
    play("Cancel it").call("cancel_booking", {"booking_id": "B1"})
    starter = "Never call cancel_booking without approval."
    assert starter in member.client.get(url).text
    assert "Hold for approval" in member.client.get(url, {"text": starter}).text


def test_a_policys_headings_are_not_reported_as_left_out(member, project):
    policy = "# Desk policy\n\n## General\n\n- Be brief.\n"
    preview = member.client.post(f"/p/{project.id}/rules/import", {"content": policy}).text
    assert "1 rule found. Nothing is saved yet." in preview


def test_a_log_that_is_given_as_a_policy_is_pointed_to_its_own_page(member, project):
    log = SimpleUploadedFile("chats.jsonl", b'{"messages": []}\n{"messages": []}\n')
    reply = member.client.post(f"/p/{project.id}/rules/import", {"file": log})
    assert (reply.status_code, "Import transcripts" in reply.text) == (422, True)


def test_a_rules_page_names_its_kind_only_where_somebody_chose_one(member, project, api):
    fields = {"trigger": {"type": "always"}, "action": "Be brief."}
    usual = api.post("rules", fields)["id"]
    chosen = api.post("rules", fields | {"action": "Use first names.", "kind": "decision"})["id"]
    assert "<dt>Kind</dt>" not in member.client.get(f"/p/{project.id}/rules/{usual}").text
    assert "<dd>Decision</dd>" in member.client.get(f"/p/{project.id}/rules/{chosen}").text
