"""The three import pages share one way of showing and correcting a file's encoding."""

import html
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.models import Memory
from naturali.doors.models import UploadedRow
from naturali.web import uploads
from wiki.models import ProceduralRule

POLISH = "Klient mieszka w Łodzi i woli przesyłki kurierskie."
MISREAD = POLISH.encode("cp1250").decode("cp1252")


def echoed(response):
    """The hidden fields that a browser would send back."""
    found = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in found}


class Importer:
    def __init__(self, client, url, fields, row_of, stored):
        self.client, self.url, self.fields, self.row_of, self.stored = client, url, fields, row_of, stored

    def file(self, text, encoding):
        return SimpleUploadedFile(
            "a.jsonl", json.dumps(self.row_of(text), ensure_ascii=False).encode(encoding)
        )

    def post(self, shown=None, **fields):
        return self.client.post(self.url, {**self.fields, **(echoed(shown) if shown else {}), **fields})


@pytest.fixture(params=["memories", "transcripts"])
def importer(request, owner, project, api, agent):
    if request.param == "memories":
        store = api.post("memory-stores", {"name": "Customers"})
        return Importer(
            owner.client,
            f"/p/{project.id}/memory/stores/{store['id']}/import",
            {},
            lambda text: {"content": text},
            lambda: [memory.content for memory in Memory.objects.all()],
        )
    return Importer(
        owner.client,
        f"/p/{project.id}/transcripts/import",
        {"agent": agent.id},
        lambda text: {"messages": [{"role": "user", "content": text}]},
        lambda: [row.recorded["messages"][0]["content"] for row in UploadedRow.objects.all()],
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_evident_encoding_costs_no_click(importer, encoding):
    assert importer.post(content=importer.file(POLISH, encoding)).status_code == 302
    assert importer.stored() == [POLISH]


def test_a_guess_is_shown_before_anything_is_stored(importer):
    shown = importer.post(content=importer.file(POLISH, "cp1250"))
    assert shown.status_code == 200
    assert "Read as Central European" in shown.text
    assert POLISH in shown.text
    assert importer.stored() == []

    importer.post(shown, encoding=echoed(shown)["shown_encoding"])
    assert importer.stored() == [POLISH]


def test_another_encoding_is_shown_before_it_is_used(importer):
    first = importer.post(content=importer.file(POLISH, "cp1250"))
    second = importer.post(first, encoding="cp1252")
    third = importer.post(second, encoding="cp1252", read_again="on")
    assert MISREAD in second.text
    assert importer.stored() == []

    importer.post(third, encoding="cp1252")
    assert importer.stored() == [MISREAD]


def test_a_choice_does_not_pass_to_another_file(importer):
    shown = importer.post(content=importer.file(POLISH, "cp1250"))
    importer.post(shown, encoding="cp1250", content=importer.file("Mieszka w Łodzi", "utf-8"))
    assert importer.stored() == ["Mieszka w Łodzi"]


def test_read_again_never_imports(importer):
    shown = importer.post(content=importer.file(POLISH, "cp1250"))
    again = importer.post(shown, read_again="on", content=importer.file(POLISH, "utf-16"))
    assert "Read as UTF-16." in again.text
    assert importer.stored() == []


def test_a_file_too_large_to_keep_is_chosen_again(importer, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_KEPT_BYTES", 10)
    shown = importer.post(content=importer.file(POLISH, "cp1250"))
    assert "choose it again" in shown.text
    encoding = echoed(shown)["shown_encoding"]
    assert importer.post(shown, encoding=encoding).status_code == 422

    importer.post(shown, encoding=encoding, content=importer.file(POLISH, "cp1250"))
    assert importer.stored() == [POLISH]


def test_the_largest_file_that_is_kept_can_be_sent_back(settings):
    assert uploads.MAX_KEPT_BYTES * 4 / 3 + 100_000 < settings.DATA_UPLOAD_MAX_MEMORY_SIZE


@pytest.mark.parametrize("damage", [{"encoding": "rot13"}, {"kept_file": "a"}, {"kept_file": "!?"}])
def test_a_damaged_form_asks_for_the_file_again(importer, damage):
    shown = importer.post(content=importer.file(POLISH, "cp1250"))
    refused = importer.post(shown, **damage)
    assert refused.status_code == 422
    assert "Choose it again" in refused.text
    assert importer.stored() == []


def test_the_preview_of_rules_reads_the_file_again_in_another_encoding(open_page, member):
    page = open_page(member, "rules/import")
    damaged = "- Never say “cheap” at the café.\n".encode() + b"\n# \xff\n"
    page.get_by_label("File").set_input_files({"name": "a.md", "mimeType": "text/plain", "buffer": damaged})
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Encoding", exact=True).select_option("utf-8")
    page.get_by_role("button", name="Read again").click()
    page.get_by_text("Read as UTF-8.").wait_for()
    page.get_by_role("button", name="Import the ticked rules").click()
    page.get_by_text("Imported 1 rule.").first.wait_for()
    assert ProceduralRule.objects.get().action == "Never say “cheap” at the café."


def test_rules_are_imported_only_in_an_encoding_that_the_preview_has_shown(open_page, member):
    page = open_page(member, "rules/import")
    policy = f"- {POLISH}\n".encode("cp1250")
    page.get_by_label("File").set_input_files({"name": "a.md", "mimeType": "text/plain", "buffer": policy})
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Encoding", exact=True).select_option("cp1252")
    page.get_by_role("button", name="Read again").click()
    page.get_by_text(MISREAD).wait_for()

    page.get_by_label("Encoding", exact=True).select_option("cp1250")
    page.get_by_role("button", name="Import the ticked rules").click()
    page.get_by_text(POLISH).wait_for()
    assert not ProceduralRule.objects.exists()

    page.get_by_label(POLISH).press("Enter")
    page.get_by_text("Imported 1 rule.").first.wait_for()
    assert ProceduralRule.objects.get().action == POLISH


def test_the_preview_names_the_encoding_of_a_file_and_not_of_pasted_text(member, project):
    url = f"/p/{project.id}/rules/import"
    file = SimpleUploadedFile("a.md", "- Be brief at the café.".encode())
    assert "Read as UTF-8." in member.client.post(url, {"file": file}).text
    assert "Encoding" not in member.client.post(url, {"content": "- Be brief."}).text


def test_text_pasted_after_a_file_was_refused_takes_its_place(member, project):
    url = f"/p/{project.id}/rules/import"
    table = SimpleUploadedFile("a.csv", f"a,b\n{POLISH},2\n".encode("cp1250"))
    refused = member.client.post(url, {"file": table})
    assert "No header row" in refused.text
    assert "Read as Central European" in refused.text

    pasted = member.client.post(url, {**echoed(refused), "encoding": "cp1250", "content": "- Be brief."})
    assert "Preview of the pasted text" in pasted.text
    assert "Read as" not in pasted.text
