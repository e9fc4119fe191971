import json

import pytest

from memory.services import transfer

KEPT = ("content", "tags", "metadata", "end_user", "tenant", "asserted_at")


def export(api, store_id, query=""):
    response = api.send("GET", f"memory-stores/{store_id}/export{query}")
    assert response["Content-Type"] == "application/x-ndjson"
    return b"".join(response.streaming_content).decode()


def facts(text):
    return [[json.loads(line)[name] for name in KEPT] for line in text.splitlines()]


def test_an_export_imports_into_an_equal_store_and_twice_is_harmless(api, store, write, monkeypatch):
    monkeypatch.setattr(transfer, "EXPORT_BATCH", 2)
    write("Customer is allergic to peanuts", end_user="ana", tenant="acme", tags={"kind": "health"})
    write("Customer is not allergic to peanuts", end_user="ana", tenant="acme")
    write("客户住在上海\u2028two\nlines", metadata={"n": 1})
    copy = api.post("memory-stores", {"name": "Copy"})["id"]
    body = {"content": export(api, store.id, "?include_invalidated=true")}

    assert api.post(f"memory-stores/{copy}/import", body) == {
        "created": 2,
        "superseded": 0,
        "skipped": 0,
        "ignored": 1,
    }
    assert api.post(f"memory-stores/{copy}/import", body)["skipped"] == 2
    assert facts(export(api, copy)) == facts(export(api, store.id))
    assert len(facts(export(api, store.id, "?outcome=superseded"))) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it_is_read(actor, store, live, encoding):
    data = '{"content": "Lives in São Paulo"}\r\n\r\n{"content": "Owns a bicycle"}'.encode(encoding)
    transfer.import_store(actor=actor, store_id=store.id, data=data)
    assert live() == ["Lives in São Paulo", "Owns a bicycle"]


@pytest.mark.parametrize("line", ["{oops", "[1]", '{"content": ""}', '{"content": "x", "user": "ana"}'])
def test_a_bad_line_is_named_and_nothing_is_imported(api, store, live, line):
    reply = api.post(
        f"memory-stores/{store.id}/import", {"content": '{"content": "Fine"}\n' + line}, expect=400
    )
    assert reply["error"]["message"].startswith("Line 2")
    assert live() == []
