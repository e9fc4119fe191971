import json

import pytest

from memory.services import transfer
from naturali.core.decoding import decode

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
    transfer.import_store(actor=actor, store_id=store.id, text=decode(data).text)
    assert live() == ["Lives in São Paulo", "Owns a bicycle"]


@pytest.mark.parametrize(
    "line",
    [
        "{oops",
        "[1]",
        '{"content": ""}',
        '{"content": "x", "user": "ana"}',
        '{"content": "x", "created_at": "last year"}',
        '{"content": "x", "created_at": "2999-01-01T00:00:00Z"}',
        '{"content": "x", "metadata": {"n": NaN}}',
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(api, store, live, line):
    reply = api.post(
        f"memory-stores/{store.id}/import", {"content": '{"content": "Fine"}\n' + line}, expect=400
    )
    assert reply["error"]["message"].startswith("Line 2")
    assert live() == []


ROWS = [{"content": "Lives in São Paulo"}, {"content": "Owns a bicycle"}]


@pytest.mark.parametrize(
    "text", [json.dumps(ROWS), json.dumps(ROWS, indent=2), "\r".join(map(json.dumps, ROWS))]
)
def test_an_array_or_old_line_ends_are_read(api, store, live, text):
    api.post(f"memory-stores/{store.id}/import", {"content": text})
    assert live() == ["Lives in São Paulo", "Owns a bicycle"]


@pytest.mark.parametrize("field", ["asserted_at", "created_at", "updated_at"])
def test_an_old_fact_does_not_replace_a_newer_one(api, store, write, find, field):
    write("Customer is not allergic to peanuts")
    old = {"content": "Customer is allergic to peanuts", field: "2021-03-01T00:00:00Z"}
    api.post(f"memory-stores/{store.id}/import", {"content": json.dumps(old)})
    assert find("", memory_store_ids=[store.id]) == ["Customer is not allergic to peanuts", old["content"]]


def test_every_field_of_a_line_has_its_effect(api, store):
    times = {"created_at": "2021-03-01T00:00:00.000Z", "updated_at": "2022-03-01T00:00:00.000Z"}
    rows = [{"id": 42, "version": 3, **ROWS[0], **times}, ROWS[1] | {"superseded_by_memory_id": "mem_x"}]
    assert api.post(f"memory-stores/{store.id}/import", {"content": json.dumps(rows)})["ignored"] == 1
    (memory,) = api.get(f"memories?memory_store_id={store.id}")["data"]
    assert memory.items() >= (times | {"version": 3, "metadata": {"imported_id": "42"}}).items()
