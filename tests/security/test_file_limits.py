"""Files and batches: each has a limit that its refusal names, and below it the work grows with the file."""

import cProfile
import gzip
import json
import pstats
import re
import tracemalloc
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from memory.models import Memory
from naturali.core import clock, json_rows
from naturali.core.errors import Invalid
from naturali.doors.imports.layouts import documents
from naturali.doors.imports.reading import read_conversations
from naturali.doors.models import ObservedSpan, Upload
from naturali.doors.spans import files, sizes
from naturali.server.cli import files as cli_files
from naturali.server.cli.client import Failure
from naturali.turns.models import Generation
from tests.support.spans import Trace, asks, call, export, refunding, says, user
from tests.support.storage import said

HELLO = {"messages": [said("user", "Hi"), said("assistant", "Hello")]}


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def requests_of_a_session(count):
    for number in range(count):
        reply = {"choices": [{"message": said("assistant", f"Answer {number}")}]}
        yield {"session_id": "s", "request": {"messages": [said("user", f"Ask {number}")]}, "response": reply}


def traces_of_a_session(count, end_user=lambda number: "ana"):
    for number in range(count):
        trace = Trace(number * 40)
        root = trace.agent(session="default", end_user=end_user(number))
        trace.chat(root, [user(f"Ask {number}")], says(f"Answer {number}"))
        yield export(*trace.spans)


def traces_of_many_users(count):
    return traces_of_a_session(count, str)


def steps_of_one_trace(count):
    trace = Trace()
    root = trace.agent(lasts=10_000)
    for number in range(count):
        look_up = call("lookup_order", order_id=number)
        trace.chat(root, [user(f"Ask {number}")], asks(look_up))
        trace.tool(root, look_up, "found")
    yield export(*trace.spans)


@pytest.mark.parametrize(
    "rows", [requests_of_a_session, traces_of_a_session, traces_of_many_users, steps_of_one_trace]
)
def test_five_times_the_file_takes_five_times_the_function_calls(rows):
    def function_calls(count):
        text = lines(rows(count))
        with cProfile.Profile() as profile:
            assert all(row.conversation for row in read_conversations(text))
        return pstats.Stats(profile).total_calls

    function_calls(2)
    assert function_calls(150) < 5.2 * function_calls(30)


def test_a_broken_line_costs_the_same_wherever_it_stands():
    lengths = []

    class Decoder(json.JSONDecoder):
        def raw_decode(self, text, idx=0):
            lengths.append(len(text))
            return super().raw_decode(text, idx)

    rows = list(json_rows.locate_rows("INFO the server has started\n" * 5000, decoder=Decoder()))
    assert len(rows) == len(lengths) == 5000
    assert max(lengths) < 20_000


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=80),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@given(st.lists(VALUES, max_size=4), st.integers(33, 100))
def test_a_row_reads_the_same_wherever_a_window_cuts_it(values, window):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "_FIRST_WINDOW", window)
        assert [value for _, value, _ in json_rows.locate_rows(lines(values))] == values


def test_blank_lines_take_no_memory():
    text = "\n" * 1_000_000 + json.dumps(HELLO)
    tracemalloc.start()
    (row,) = read_conversations(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert row.line == 1_000_001
    assert peak < 3 * len(text)


@pytest.mark.parametrize(
    ("limit", "text", "words"),
    [
        ("MAX_ROWS", lines([HELLO] * 21), "rows"),
        ("MAX_ROWS", "no JSON\n" * 21, "rows"),
        ("MAX_ROWS", json.dumps({"data": [HELLO] * 21}), "rows"),
        ("MAX_ROWS", lines([{"data": [HELLO] * 7}] * 3), "rows"),
        ("MAX_OBJECTS", json.dumps(HELLO | {"scores": [[]] * 20}), "objects and lists"),
        ("MAX_REPEATED", json.dumps({"system": "Be kind.", "data": [HELLO] * 2}), "characters of tools"),
    ],
)
def test_a_log_that_holds_too_much_is_refused_by_its_limit(monkeypatch, limit, text, words):
    monkeypatch.setattr(documents, limit, 20)
    with pytest.raises(Invalid, match=f"The file has more than 20 {words}"):
        read_conversations(text)


def test_a_log_at_its_limit_is_read(monkeypatch):
    monkeypatch.setattr(documents, "MAX_ROWS", 20)
    for text in (lines([HELLO] * 20), json.dumps({"data": [HELLO] * 20})):
        assert len(read_conversations(text)) == 20


def test_a_trace_with_too_many_spans_costs_no_other_in_its_file(monkeypatch):
    monkeypatch.setattr(files, "MAX_TRACE_SPANS", 10)
    busy = refunding()
    for _ in range(10):
        busy.span("SELECT", {"db.system": "postgresql"})
    refused, kept = read_conversations(lines([*steps_of_one_trace(5), export(*busy.spans)]))
    assert "spans of an agent" in refused.problem and not refused.conversation
    assert kept.conversation and not kept.problem


def test_the_page_counts_every_line_that_it_cannot_read_and_keeps_the_first(member, project, agent):
    file = SimpleUploadedFile("log.jsonl", (json.dumps(HELLO) + "\nINFO started" * 1500).encode())
    address = f"/p/{project.id}/transcripts/import"
    page = member.client.post(address, {"content": file, "agent": agent.id}, follow=True)
    assert "1,500 parts of the file were not understood" in page.text
    assert len(Upload.objects.get().problems) == 1000


def test_a_command_refuses_a_file_over_its_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(cli_files, "MAX_FILE_MB", 1)
    file = tmp_path / "log.jsonl"
    file.write_bytes(b" " * 2**20)
    assert len(cli_files.read_text(str(file))) == 2**20
    file.write_bytes(b" " * (2**20 + 1))
    with pytest.raises(Failure, match="The file is over 1 MB"):
        cli_files.read_text(str(file))


@pytest.mark.parametrize("is_json", [True, False])
@pytest.mark.parametrize(
    ("limit", "words"), [("MAX_REQUEST_SPANS", "50 spans"), ("MAX_OBJECTS", "50 objects and lists")]
)
def test_spans_that_unzip_to_too_many_are_refused(api, agent, monkeypatch, is_json, limit, words):
    monkeypatch.setattr(sizes, limit, 50)
    request = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [{"name": "a"}] * 51}]}])
    body = json.dumps(export(*[{}] * 51)).encode() if is_json else request.SerializeToString()
    reply = Client().post(
        f"{api.base}/agents/{agent.id}/otel/v1/traces",
        gzip.compress(body),
        "application/json" if is_json else "application/x-protobuf",
        headers={"Authorization": f"Bearer {api.token}", "Content-Encoding": "gzip"},
    )
    assert reply.status_code == 413
    assert f"A request may have {words}".encode() in reply.content


def test_long_texts_do_not_count_as_objects(monkeypatch):
    attribute = {"key": "k", "value": {"string_value": "\x12\x00" * 1000}}
    span = {"start_time_unix_nano": 7, "kind": 1, "flags": 1, "attributes": [attribute]}
    request = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [span]}]}])
    monkeypatch.setattr(sizes, "MAX_OBJECTS", 5)
    sizes.check_protobuf(request.SerializeToString(), request.DESCRIPTOR)
    monkeypatch.setattr(sizes, "MAX_OBJECTS", 4)
    with pytest.raises(sizes.TooLarge):
        sizes.check_protobuf(request.SerializeToString(), request.DESCRIPTOR)


def test_a_field_that_is_repeated_without_end_is_refused(monkeypatch):
    monkeypatch.setattr(sizes, "MAX_OBJECTS", 100)
    with pytest.raises(sizes.TooLarge):
        sizes.check_protobuf(b"\x10\x01" * 200, ExportTraceServiceRequest.DESCRIPTOR)


def test_a_batch_of_many_traces_is_stored_whole(api, agent):
    spans = [Trace().agent() for _ in range(120)]
    assert api.post(f"agents/{agent.id}/otel/v1/traces", export(*spans)) == {}
    assert ObservedSpan.objects.count() == 120


def test_too_many_memories_are_refused_before_any_is_written(api):
    store = api.post("memory-stores", {"name": "Facts"})["id"]
    refusal = api.post(
        f"memory-stores/{store}/import", {"content": '{"content": "a"}\n' * 50_001}, expect=400
    )
    assert "more than 50,000 rows" in refusal["error"]["message"]
    assert not Memory.objects.exists()


@pytest.mark.parametrize(
    ("filename", "content", "words"),
    [
        ("rules.csv", "Trigger,Action\n" + "a,b\n" * 100_000, "100,000 lines"),
        ("rules.yaml", "rules: []\nspaces:\n" + "- name: a\n" * 2001, "2,000 spaces or lists"),
    ],
    ids=["lines", "spaces"],
)
def test_a_file_of_rules_that_holds_too_much_is_refused(api, filename, content, words):
    refusal = api.post("rules/import", {"filename": filename, "content": content}, expect=400)
    assert f"more than {words}" in refusal["error"]["message"]


def test_a_preview_lists_only_the_first_places_that_it_leaves_out(member, project):
    content = "Trigger,Action\nuser says refund,Be kind.\n" + "no action,\n\n" * 1200
    fields = {"file": SimpleUploadedFile("rules.csv", content.encode())}
    page = member.client.post(f"/p/{project.id}/rules/import", fields).text
    assert page.count("Says nothing for the agent to do.") == 1000
    assert "These are the first 1,000 places" in page


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by the size of its tables")
def test_a_new_conversation_reads_no_row_of_the_earlier_ones(api, agent, run_jobs, time_machine):
    asked = [said("user", "Hi, my card is 4242 4242 4242 4242"), said("assistant", "Hello")]
    conversations = [{"id": "a", "messages": asked}, {"id": "b", "id_is_made_up": True, "messages": asked}]
    reads = []

    def note(execute, sql, parameters, *more):
        if sql.lstrip().startswith("SELECT"):
            reads.append((f"EXPLAIN QUERY PLAN {sql}", parameters))
        return execute(sql, parameters, *more)

    with connection.execute_wrapper(note):
        api.post("conversations/import", {"agent_id": agent.id, "conversations": conversations})
        api.post(
            f"agents/{agent.id}/otel/v1/traces", export(*refunding(session="s").spans, *refunding().spans)
        )
        time_machine.move_to(clock.now() + timedelta(minutes=2))
        run_jobs()
    assert Generation.objects.count() == 4
    with connection.cursor() as cursor:
        steps = [step for read in reads for *_, step in cursor.execute(*read).fetchall()]
    growing = [step for step in steps if re.search("conversation |agents_message|imported_by", step)]
    assert growing
    assert [step for step in growing if step.startswith("SCAN") or step.endswith("(project_id=?)")] == []
