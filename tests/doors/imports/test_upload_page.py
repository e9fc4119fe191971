import json
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from naturali.agents.models import Conversation
from naturali.core import clock
from naturali.doors.models import Upload, UploadedRow
from naturali.doors.services import uploads
from naturali.jobs.models import OutboxEntry
from tests.support.http import call, calls

CHAT = [
    {"role": "user", "content": "Is <b>room 4</b> free?"},
    calls(call("find_room", {"room": 4}, "a")),
    {"role": "tool", "tool_call_id": "a", "content": "Try later", "is_error": True},
    {"role": "assistant", "content": "I cannot tell."},
]
HELLO = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def as_file(*rows):
    return "\r\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows).encode("utf-8-sig")


@pytest.fixture
def upload(member, project, agent):
    def upload(*rows):
        fields = {"content": SimpleUploadedFile("log.jsonl", as_file(*rows)), "agent": agent.id}
        return member.client.post(f"/p/{project.id}/transcripts/import", fields).url

    return upload


@pytest.fixture
def read(member):
    return lambda url: " ".join(strip_tags(member.client.get(url).text.replace("<", " <")).split())


def test_the_preview_shows_the_file_and_foresees_the_result(upload, read, member, send, run_jobs):
    send(*({"id": id, "messages": HELLO} for id in "234"))
    odd_part = {"role": "assistant", "content": [{"type": "hologram"}, {"type": "text", "text": "Hello"}]}
    url = upload(
        {"id": 1, "messages": CHAT, "end_user": "ana", "created_at": "2025-03-10T09:00:00Z"},
        {"id": 2, "messages": HELLO, "created_at": "2025-04-02T09:00:00Z"},
        {"id": 3, "messages": HELLO + CHAT},
        {"id": 4, "messages": CHAT},
        "{broken",
        {"id": 5, "messages": HELLO, "created_at": "01/02/2025"},
        {"id": 6, "messages": [HELLO[0], odd_part]},
    )
    run_jobs()
    preview = read(url)
    assert Conversation.objects.count() == 3
    assert "Read as OpenAI chat" in preview
    assert "Ready to import 4 conversations" in preview
    assert (
        "Conversations 5 Turns 6 End users 1 Dates 10 Mar 2025 to 2 Apr 2025 Tool calls 3 find_room"
        in preview
    )
    assert re.search(r"ana Is &lt;b&gt;room 4.*find_room\(.*Result Try later Failed .*I cannot tell", preview)

    member.client.post(f"{url}/confirm")
    assert "Importing 0 of 5" in read(url)
    run_jobs()
    result = read(url)
    assert "Imported 4 conversations with 4 turns" in result
    for page in (preview, result):
        assert re.search(
            "1 was here before and has grown.*1 has the id of a different.*1 is already here", page
        )
        assert re.search("Line 5 .*not JSON.*out. Line 6 created_at.*out. Line 7 .*hologram.*is kept", page)


def test_a_large_file_is_checked_in_the_background(upload, read, member, run_jobs, monkeypatch):
    monkeypatch.setattr(uploads, "ROWS_AT_ONCE", 4)
    url = upload(*({"id": id, "messages": HELLO} for id in [*range(11), 0]))
    member.client.post(f"{url}/confirm")
    assert "Reading 0 of 12" in read(url)
    run_jobs()
    assert member.client.get(url, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert "Ready to import 11 conversations" in read(url)
    member.client.post(f"{url}/confirm")
    run_jobs()
    assert "Imported 11 conversations with 11 turns 1 is already here" in read(url)


def test_the_first_of_import_and_cancel_stands(upload, read, member, run_jobs):
    imported, cancelled = (upload({"id": id, "messages": HELLO}) for id in (1, 2))
    for step in ("confirm", "confirm", "cancel"):
        assert member.client.post(f"{imported}/{step}").url == imported
    for step in ("cancel", "cancel", "confirm"):
        member.client.post(f"{cancelled}/{step}")
    assert OutboxEntry.objects.filter(name="transcripts.import_upload").count() == 1
    run_jobs()
    assert "This import was cancelled" in read(cancelled)
    assert (Conversation.objects.get().external_id, UploadedRow.objects.count()) == ("1", 0)


def test_an_abandoned_preview_is_removed_after_a_day(upload, member):
    confirmed, _ = (upload({"id": id, "messages": HELLO}) for id in (1, 2))
    member.client.post(f"{confirmed}/confirm")
    for hours, left in ((23, 2), (25, 1)):
        with clock.starting_at(clock.now() + timedelta(hours=hours)):
            uploads.remove_abandoned_uploads()
        assert Upload.objects.count() == UploadedRow.objects.count() == left
    assert Upload.objects.get().status == "confirmed"


@pytest.mark.parametrize(("written", "name"), [(" ana ", "ana"), (42, "42"), ("null", "null")])
def test_erasing_reaches_a_preview(upload, read, api, written, name):
    url = upload({"id": 1, "messages": CHAT, "end_user": written}, {"id": 2, "messages": HELLO})
    api.post("end-users/erase", {"end_user": name})
    assert "room 4" not in read(url)
    assert UploadedRow.objects.get().line == 2


def test_from_no_agent_to_suggested_rules_in_a_browser(open_page, member, run_jobs):
    page = open_page(member, "transcripts/import")
    page.get_by_label("Name").fill("Hotel agent")
    page.get_by_role("button", name="Continue").click()
    file = {"name": "log.jsonl", "mimeType": "text/plain", "buffer": as_file({"messages": CHAT})}
    page.get_by_label("File").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    page.get_by_text("For Hotel agent").wait_for()
    page.get_by_role("button", name="Import").click()
    page.get_by_text("Importing 0 of 1").wait_for()
    run_jobs()
    page.get_by_role("link", name="See suggested rules").click()
    page.get_by_role("heading", name="Suggested").first.wait_for()
    assert Conversation.objects.count() == 1
