"""Nothing marks the word as a password until the model hands it to a tool."""

import json

import pytest

from naturali.turns.pipeline import remasking
from tests.support.canary import columns_holding
from tests.support.http import call, calls
from tests.support.upstreams.clients import DIALECTS
from tests.support.upstreams.script import Call, Reply

pytestmark = pytest.mark.django_db(transaction=True)

WORD = "Alder6620"
SAID = f"Make it {WORD} from now on"
ARGUMENTS = {"new_password": WORD}


@pytest.fixture(autouse=True)
def canary(api):
    api.post(
        "rules", {"trigger": {"type": "semantic", "text": SAID.replace(WORD, "so")}, "action": "Be brief."}
    )
    yield
    assert columns_holding("[password #")
    assert columns_holding(WORD.lower()) == set()


def test_the_turns_api_with_a_held_call(play, rule, api):
    rule("approve")
    turn = play(SAID, end_user="ana")
    approval_id = turn.call("charge", ARGUMENTS).approval_id
    turn.reply("I have asked.")
    api.post(f"approvals/{approval_id}/approve")
    assert api.post(f"approvals/{approval_id}/release")["arguments"] == ARGUMENTS


def test_a_conversation_in_which_it_was_typed_two_turns_before(api, charging_agent, model, endpoint):
    path = f"conversations/{api.post('conversations', {})['id']}"
    model.say(f"{WORD}, is that right?", "Sure?", calls(call("charge", ARGUMENTS)), "Done.", "Bye.")
    for text in (SAID, "Yes", "Quite sure", "Thanks"):
        api.post(f"{path}/messages", {"role": "user", "message": text})
        api.post(f"{path}/generate?wait=true", {"agent_id": charging_agent.id})
    before, last = (each["messages"] for each in model.requests[-2:])
    assert last[: len(before)] == before and SAID in model.prompt()
    assert endpoint.received[0].json == ARGUMENTS


@pytest.mark.parametrize("sends_history", [True, False])
def test_however_many_turns_before_it_was_typed(api, agent, run_jobs, monkeypatch, sends_history):
    """One caller sends its history again and has no conversation id. The other sends only the id."""
    monkeypatch.setattr(remasking, "TURNS_AT_ONCE", 2)
    history = []
    for text in (SAID, "One", "Two", "Three", "Four", "Go ahead"):
        history.append({"role": "user", "content": text})
        body = {"messages": history} if sends_history else {"messages": history[-1:], "conversation_id": "c"}
        path = f"turns/{api.post('turns', {'agent_id': agent.id, **body})['id']}"
        if text == "Go ahead":
            api.post(f"{path}/tool-calls", {"id": "1", "name": "charge", "arguments": ARGUMENTS})
        history.append({"role": "assistant", "content": f"Noted, {len(history)}."})
        api.post(f"{path}/complete", {"messages": history[-1:]})
    assert "jobs_outboxentry.args" not in columns_holding(WORD.lower())
    run_jobs()


@pytest.mark.parametrize("way", DIALECTS)
def test_the_gateway_still_only_appends(connect, upstream, way):
    client = connect(way)
    upstream.say("Sure?", Reply("At once.", Call("charge", ARGUMENTS)), "Done.", "Bye.")
    client.say(SAID)
    [asked] = client.say("Yes").calls
    assert asked.arguments == ARGUMENTS
    client.report(asked, json.dumps({"ok": True}))
    client.say("Thanks")
    upstream.assert_only_appended()
    assert SAID in upstream.requests[-1].text
