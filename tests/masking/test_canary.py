"""A customer types a card and a password at each door. The model and the tools get them, and no column does."""

import hashlib
import json

import pytest

from approvals.models import Approval
from approvals.services.answers import answer_question
from memory.models import Memory
from naturali.agents.models import Conversation
from naturali.doors.services.uploads import confirm_upload, start_upload
from naturali.jobs.outbox import enqueue, run_due
from naturali.jobs.registry import job
from naturali.telemetry import tracing
from naturali.turns.models import Generation, ToolCall
from naturali.turns.replay import Script, replay_turn
from tests.masking.cards import (
    ARGUMENTS,
    CARD,
    DIGITS,
    OTHER_CARD,
    PASSWORD,
    SAID,
    TYPED,
    later,
    leaks,
    shows_any,
)
from tests.support import spans
from tests.support.canary import columns_holding
from tests.support.http import call, calls, failure
from tests.support.upstreams.clients import DIALECTS, WAYS, Asked
from tests.support.upstreams.script import Call, Reply
from wiki.models import RuleAnswer, RuleCase

pytestmark = pytest.mark.django_db(transaction=True)

REPLY = f"Charged {DIGITS} for {PASSWORD}."
RESULT = {"charged": ARGUMENTS}
EXCHANGE = [
    calls(call("charge", ARGUMENTS, id="c1"), content=f"Charging {CARD}."),
    {"role": "tool", "tool_call_id": "c1", "content": json.dumps(RESULT)},
    {"role": "assistant", "content": REPLY},
]


@job("tests.quote_a_card", retries=0)
def quote_a_card():
    raise ValueError(f"Cannot read {CARD}")


@pytest.fixture(autouse=True)
def canary(api, rule, monkeypatch):
    """Under rules that quote what they read. Nor is a plain digest of any text with the values stored."""
    rule("observe", check={"type": "expression", "cel": 'args.note == "nothing"'})
    rule("observe", check={"type": "at_most", "count": 5, "per": ["card"], "within": "tenant"})
    trigger = {"type": "keyword", "phrases": ["charge"]}
    api.post(
        "rules",
        {"trigger": trigger, "action": "Be brief.", "check": {"type": "never_says", "phrases": ["for"]}},
    )
    digests, sha256 = set(), hashlib.sha256

    def watched(data=b"", **options):
        if shows_any(str(data)):
            digests.add(sha256(data).hexdigest()[:11])
        return sha256(data, **options)

    monkeypatch.setattr(hashlib, "sha256", watched)
    yield
    assert columns_holding("[card ending 1486 #")
    assert leaks() == set()
    assert {column for digest in digests for column in columns_holding(digest)} == set()


@pytest.mark.parametrize("how", ["waiting", "streamed", "polling"])
def test_hosted_generate(api, charging_agent, model, endpoint, run_jobs, viewer, how):
    model.say(EXCHANGE[0], REPLY)
    path = f"agents/{charging_agent.id}/generate"
    body = {"messages": SAID, "metadata": {"typed": TYPED}, "idempotency_key": "one", "end_user": "ana"}
    if how == "waiting":
        assert api.post(f"{path}?wait=true", body)["output"]["content"] == REPLY
        assert api.post(f"{path}?wait=true", body)["output"]["content"] == REPLY
    elif how == "streamed":
        frames = b"".join(api.send("POST", path, body | {"stream": True}).streaming_content).decode()
        events = [json.loads(line[6:]) for line in frames.splitlines() if line.startswith("data: {")]
        assert "".join(each["choices"][0]["delta"]["content"] for each in events).endswith(REPLY)
    else:
        turn = f"generations/{api.post(path, body)['generation_id']}"
        run_jobs()
        assert api.get(turn)["output"]["content"] == REPLY
        assert not shows_any(str(viewer.api.get(turn)))
    assert [each.json for each in endpoint.received] == [ARGUMENTS]
    sent = model.requests[-1]["messages"]
    assert (sent[1], sent[-2]["tool_calls"], json.loads(sent[-1]["content"])) == (
        SAID[0],
        EXCHANGE[0]["tool_calls"],
        RESULT,
    )
    turn = Generation.objects.get()
    for path in ("generations", f"generations/{turn.id}/transcript", f"traces/{turn.trace_id}"):
        assert not shows_any(str(api.get(path)))


def test_a_conversation_gives_its_next_turn_the_real_text(api, charging_agent, model, endpoint):
    path = f"conversations/{api.post('conversations', {'name': TYPED})['id']}"
    model.say("And what is your PIN?", EXCHANGE[0], REPLY, "Bye.")
    for text in (TYPED, "90210x", "Thanks"):
        api.post(f"{path}/messages", {"role": "user", "message": text})
        with later(days=2):
            api.post(f"{path}/generate?wait=true", {"agent_id": charging_agent.id})
    before, last = (each["messages"] for each in model.requests[-2:])
    assert last[: len(before)] == before
    assert all(text in model.prompt() for text in (TYPED, "90210x", REPLY))
    assert endpoint.received[0].json == ARGUMENTS
    assert not shows_any(str(api.get(f"{path}/messages")))
    assert columns_holding("90210x") == set()


def test_the_playground(owner, charging_agent, model, run_jobs):
    model.say(EXCHANGE[0], REPLY, "Bye.")
    url = f"/p/{owner.project.id}/playground?agent={charging_agent.id}"
    for message in (TYPED, "Thanks"):
        url = owner.client.post(url, {"message": message}).url
        run_jobs()
    assert TYPED in model.prompt() and REPLY in model.prompt()
    page = owner.client.get(url).text
    assert "[card ending 1486" in page and not shows_any(page)


def test_a_provider_or_a_job_that_fails_and_quotes(api, charging_agent, model):
    model.say(failure(400, f"Cannot answer {TYPED}"))
    api.post(f"agents/{charging_agent.id}/generate?wait=true", {"messages": SAID}, expect=502)
    enqueue("tests.quote_a_card")
    assert [entry.error for entry in run_due()] == ["ValueError: Cannot read [card]"]


@pytest.mark.parametrize(
    ("way", "streamed"), [*((way, False) for way in WAYS), *((way, True) for way in DIALECTS)]
)
def test_the_gateway(connect, upstream, rule, way, streamed):
    """With a hidden round, which only our record has, and a held call that a reviewer edits."""
    rule("block", check={"type": "expression", "cel": "args.amount < 100"})
    client = connect(way, streamed=streamed)
    too_much = Call("charge", ARGUMENTS | {"amount": 500, "other": OTHER_CARD})
    upstream.say(too_much, Reply(f"Charging {CARD}.", Call("charge", ARGUMENTS)), REPLY, "Bye.")
    asked = client.say(TYPED)
    assert asked.calls == [Asked("charge", ARGUMENTS)]
    assert client.report(asked.calls[0], json.dumps(RESULT)).text == REPLY
    client.say("Thanks")
    upstream.assert_only_appended()
    assert OTHER_CARD in upstream.requests[-1].text
    assert all("ending 1486" not in each.body.decode() for each in upstream.received)
    assert Generation.objects.latest("created_at").previous


@pytest.mark.parametrize("way", DIALECTS)
def test_the_gateway_releases_an_edited_call_with_the_real_number(api, connect, upstream, rule, way):
    rule("approve")
    client = connect(way)
    upstream.say(Call("charge", ARGUMENTS), "Wait.", REPLY)
    (id,) = client.say(TYPED).hold["pending_approval_ids"]
    shown = api.get(f"approvals/{id}")["proposed_action"]["arguments"]
    api.post(f"approvals/{id}/approve", {"arguments": shown | {"amount": 40}})
    released = client.send()
    assert released.calls == [Asked("charge", ARGUMENTS | {"amount": 40})]
    assert client.report(released.calls[0], json.dumps(RESULT)).text == REPLY
    assert all("ending 1486" not in each.body.decode() for each in upstream.received)


def test_the_turns_api_and_a_replay(api, actor, agent):
    history = [*SAID, *EXCHANGE, {"role": "user", "content": "Again"}]
    path = f"turns/{api.post('turns', {'agent_id': agent.id, 'messages': history})['id']}"
    asking = {"id": "c1", "name": "charge", "arguments": json.dumps(ARGUMENTS), "assistant_text": TYPED}
    for _ in range(2):
        assert api.post(f"{path}/tool-calls", asking)["arguments"] == ARGUMENTS
    for _ in range(2):
        api.post(f"{path}/tool-results", {"tool_call_id": "c1", "output": RESULT})
    api.post(f"{path}/reply", {"content": REPLY})
    ungated = [
        {"role": "assistant", "tool_calls": [{"function": {"name": "log", "arguments": {"x": PASSWORD}}}]}
    ]
    turn = api.post(f"{path}/complete", {"messages": [*EXCHANGE[:2], *ungated, EXCHANGE[2]]})
    assert list(ToolCall.objects.values_list("decision", flat=True)) == ["allow", "ungated"]
    assert api.get(path)["reply"] == REPLY
    replay_turn(actor=actor, generation_id=turn["id"])
    replay_turn(actor=actor, generation_id=turn["id"], script=Script(f"Use {OTHER_CARD}", [], OTHER_CARD))
    api.post(
        f"turns/{api.post('turns', {'agent_id': agent.id, 'messages': SAID})['id']}/fail", {"error": TYPED}
    )


def test_an_upload_while_it_waits_and_once_it_is_imported(owner, agent, run_jobs):
    last_words = {"role": "user", "content": f"Or use {OTHER_CARD}, {PASSWORD}"}
    rows = [{"messages": [*SAID, *EXCHANGE, last_words]}, {"messages": [{"role": CARD, "content": "x"}]}]
    options = {"actor": owner.actor, "agent_id": agent.id, "filename": "log", "extract": False}
    for _ in range(2):
        upload = start_upload(text="\n".join(map(json.dumps, rows)), **options)
        assert leaks() == set()
        page = owner.client.get(f"/p/{owner.project.id}/transcripts/import/{upload.id}").text
        assert "[card ending 1486" in page and not shows_any(page)
        confirm_upload(actor=owner.actor, upload_id=upload.id)
        run_jobs()
    assert (Conversation.objects.count(), Generation.objects.count()) == (1, 1)


def test_spans_while_they_wait_and_once_they_are_turns(api, agent, run_jobs):
    trace = spans.refunding(TYPED, order=PASSWORD, session="web")
    api.post(f"agents/{agent.id}/otel/v1/traces", spans.export(*trace.spans))
    assert leaks() == set()
    with later(seconds=3):
        run_jobs()
    assert ToolCall.objects.count() == 2


def test_webhooks_memories_lessons_and_exported_spans(
    api, actor, charging_agent, model, endpoint, rule, run_jobs, export, collector
):
    export(OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true")
    api.post("webhooks", {"url": f"{endpoint.url}/hook"})
    store = api.post("memory-stores", {"name": "Customers"})["id"]
    knowledge = {"memory_store_ids": [store], "write_memory_store_id": store}
    api.patch(f"agents/{charging_agent.id}", {"knowledge_config": knowledge})
    api.post("memories", {"memory_store_id": store, "end_user": "ana", "content": f"Pays with {CARD}"})
    api.patch(f"memories/{Memory.objects.get().id}", {"content": f"Pays with {OTHER_CARD}"})
    by_meaning = api.post(
        "rules", {"trigger": {"type": "semantic", "text": "the user pays"}, "action": "Thank."}
    )
    rule("approve", check={"type": "expression", "cel": "args.amount < 100"})
    remember = call("write_memory", {"content": TYPED}), call("remember_rule", {"text": f"Always use {CARD}"})
    model.say(
        calls(*remember, call("charge", ARGUMENTS), call("charge", ARGUMENTS | {"amount": 500})), REPLY, REPLY
    )
    turn = api.post(f"agents/{charging_agent.id}/generate?wait=true", {"messages": SAID, "end_user": "ana"})
    held = f"approvals/{Approval.objects.get(tool_name='charge').id}"
    api.post(
        f"{held}/reject", {"reason": f"Charges over $200 need a receipt, also on {OTHER_CARD} of {PASSWORD}"}
    )
    api.post(f"{held}/save-as-rule")
    answer_question(actor=actor, rule_id=by_meaning["id"], generation_id=turn["id"], applies=True)
    run_jobs()
    tracing.stop()

    assert RuleCase.objects.exists() and RuleAnswer.objects.exists() and Memory.objects.count() == 1
    hooks = [each.body.decode() for each in endpoint.received if each.path == "/hook"]
    exported = [each.body.decode(errors="replace") for each in collector.received]
    for sent in (hooks, exported):
        assert "[card ending 1486" in str(sent) and not shows_any(str(sent))
