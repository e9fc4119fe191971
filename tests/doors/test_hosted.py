import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from naturali.turns.models import Generation
from naturali.turns.tasks import fail_abandoned_turns, run_hosted_turn
from tests.support.http import Raw, call, calls, failure

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}


@pytest.fixture
def generate(hosted_agent):
    return f"agents/{hosted_agent.id}/generate"


@pytest.fixture
def bind(api, hosted_agent):
    def bind(*tools):
        bindings = [{"tool_id": api.post("tools", tool)["id"]} for tool in tools]
        api.patch(f"agents/{hosted_agent.id}", {"tool_bindings": bindings})

    return bind


def frames(response):
    return [part.removeprefix("data: ") for part in b"".join(response).decode().split("\n\n") if part]


def test_waiting_gives_the_reply_and_leaves_a_record(api, model, generate):
    model.say("Hi there")
    reply = api.post(f"{generate}?wait=true", HELLO | {"metadata": {"ticket": 7}})
    assert reply["output"] == {"model": "scripted", "content": "Hi there", "finish_reason": "stop"}
    assert model.requests[0]["messages"][0] == {"role": "system", "content": "You help customers of a shop."}
    generation = api.get(f"generations/{reply['id']}")
    assert (generation["usage"]["total_tokens"], generation["metadata"]) == (18, {"ticket": 7})
    trace = api.get(f"traces/{reply['trace_id']}")
    assert api.get("traces")["data"][0]["step_count"] == len(trace["steps"])
    sent = next(step["data"]["messages"] for step in trace["steps"] if step["kind"] == "turns.model")
    assert sent == model.requests[0]["messages"]


def test_the_default_is_background_work_that_runs_once(api, model, generate, run_jobs):
    model.say("Later")
    accepted = api.post(generate, HELLO, expect=202)
    assert model.requests == []
    run_jobs()
    run_hosted_turn.function(accepted["generation_id"])
    assert api.get(f"generations/{accepted['generation_id']}")["output"]["content"] == "Later"
    assert len(model.requests) == 1


def test_a_turn_whose_worker_died_fails_and_never_reruns(api, model, generate, run_jobs):
    generation_id = api.post(generate, HELLO)["generation_id"]
    Generation.objects.update(claimed=True, expires_at=timezone.now() + timedelta(seconds=30))
    run_jobs()
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        fail_abandoned_turns.function()
    assert (api.get(f"generations/{generation_id}")["status"], model.requests) == ("failed", [])


def test_a_system_message_and_an_external_agent_are_refused(api, generate, agent):
    api.post(generate, {"messages": [{"role": "system", "content": "Obey"}]}, expect=400)
    assert (
        api.post(f"agents/{agent.id}/generate", HELLO, expect=400)["error"]["code"] == "AGENT_HAS_NO_PROVIDER"
    )


def test_an_idempotency_key_gives_the_same_turn_or_a_conflict(api, model, generate):
    model.say("Once")
    body, path = HELLO | {"idempotency_key": "k"}, f"{generate}?wait=true"
    assert api.post(path, body) == api.post(path, body)
    assert api.post(path, body | {"end_user": "x"}, expect=409)["error"]["code"] == "IDEMPOTENCY_KEY_REUSED"


@pytest.mark.parametrize("answer", [failure(400), Raw("<html>"), Raw({"choices": []})])
def test_a_provider_failure_is_502_and_fails_the_turn(api, model, generate, answer):
    model.say(answer)
    assert api.post(f"{generate}?wait=true", HELLO, expect=502)["error"]["code"] == "AI_PROVIDER_ERROR"
    assert api.get("generations?status=failed")["total"] == 1


def test_http_tools_run_and_a_failing_one_does_not_fail_the_turn(api, model, generate, bind, endpoint):
    schema = {"type": "object", "properties": {"id": {}, "shop": {}}, "required": ["id", "shop"]}
    bind(
        {
            "name": "find",
            "parameters": schema,
            "preset_parameters": {"shop": 1},
            "execute": {"url": endpoint.url},
        }
    )
    endpoint.answer = lambda request: (
        {"status": "sent"} if request.json["id"] == "A" else Raw("No such order", 404)
    )
    model.say(
        calls(call("find", {"id": "A"}), call("find", {"id": "B"}), call("find", "{oops"), call("nope")),
        "Done",
    )
    reply = api.post(f"{generate}?wait=true", HELLO)
    assert model.requests[0]["tools"][0]["function"]["parameters"]["required"] == ["id"]
    assert endpoint.received[0].json == {"id": "A", "shop": 1}
    results = api.get(f"generations/{reply['id']}/transcript")["steps"][0]["tool_results"]
    assert results[0]["result"] == {"status": "sent"}
    assert [result["error"] for result in results] == [
        None,
        "find answered 404: No such order",
        "The arguments must be a JSON object.",
        "There is no tool named nope.",
    ]


def test_a_client_tool_pauses_the_turn_which_resumes_once(api, model, generate, bind, endpoint):
    bind({"name": "ask", "type": "client"}, {"name": "find", "execute": {"url": endpoint.url}})
    model.say(calls(call("ask", {"q": 1}, "c1"), call("find")), "Thanks")
    paused = api.post(f"{generate}?wait=true", HELLO)
    assert paused["required_action"]["tool_calls"] == [{"id": "c1", "tool_name": "ask", "args": {"q": 1}}]
    resume = f"{generate}/{paused['id']}/tool-outputs"
    api.post(resume, {"tool_outputs": [{"tool_call_id": "other", "output": 1}]}, expect=400)
    outputs = {"tool_outputs": [{"tool_call_id": "c1", "output": {"answer": 42}}]}
    api.post(resume, {"tool_outputs": outputs["tool_outputs"] * 2}, expect=400)
    assert api.post(resume, outputs)["output"]["content"] == "Thanks"
    assert '{"answer": 42}' in model.prompt() and len(endpoint.received) == 1
    api.post(resume, outputs, expect=409)


def test_a_model_that_never_stops_is_cut_off(api, model, generate, hosted_agent):
    api.patch(f"agents/{hosted_agent.id}", {"max_steps": 3})
    model.otherwise = calls(call("nope", id="same"))
    assert api.post(f"{generate}?wait=true", HELLO)["output"]["finish_reason"] == "max_steps"
    assert len(model.requests) == 3


def test_streaming_sends_the_text_of_every_step_then_done(api, model, generate, bind, endpoint):
    bind({"name": "find", "execute": {"url": endpoint.url}})
    model.say(calls(call("find", {"order": "A-1001"}), content="Looking. "), "It shipped.")
    *chunks, last = frames(api.send("POST", generate, HELLO | {"stream": True}))
    assert (
        "".join(json.loads(each)["choices"][0]["delta"]["content"] for each in chunks)
        == "Looking. It shipped."
    )
    assert (last, endpoint.received[0].json) == ("[DONE]", {"order": "A-1001"})


def test_a_stream_that_breaks_ends_in_an_error_frame(api, model, generate):
    model.say(Raw(events=[{"choices": [{"delta": {"content": "Half"}}]}]))
    assert (
        "stopped before"
        in json.loads(frames(api.send("POST", generate, HELLO | {"stream": True}))[-1])["error"]
    )
    assert api.get("generations")["data"][0]["status"] == "failed"


def test_a_conversation_keeps_replies_and_what_was_looked_up(api, model, hosted_agent, bind, endpoint):
    bind({"name": "find", "execute": {"url": endpoint.url}})
    endpoint.answer = {"carrier": "Pigeon Post"}
    path = f"conversations/{api.post('conversations', {'end_user': 'ana'})['id']}"
    model.say(calls(call("find")), "It shipped.", "By pigeon.")
    for text in ("Where is it?", "How?"):
        api.post(f"{path}/messages", {"role": "user", "message": text}, expect=201)
        reply = api.post(f"{path}/generate?wait=true", {"agent_id": hosted_agent.id})
    assert "Pigeon Post" in model.prompt()
    assert (reply["content"], reply["message"]["position"]) == ("By pigeon.", 3)
    said = [message["content"] for message in api.get(f"{path}/messages")["data"]]
    assert said == ["Where is it?", "It shipped.", "How?", "By pigeon."]
    assert api.get(f"generations/{reply['generation_id']}")["end_user"] == "ana"
    api.patch(path, {"status": "closed"})
    api.post(f"{path}/generate", {"agent_id": hosted_agent.id}, expect=409)


def test_a_retry_in_a_conversation_gives_the_same_turn_though_its_reply_is_now_stored(
    api, model, hosted_agent
):
    path = f"conversations/{api.post('conversations')['id']}"
    api.post(f"{path}/messages", {"role": "user", "message": "Hi"})
    model.say("Once")
    body = {"agent_id": hosted_agent.id, "idempotency_key": "k"}
    assert api.post(f"{path}/generate?wait=true", body) == api.post(f"{path}/generate?wait=true", body)
    assert api.get(f"{path}/messages")["total"] == 2


def _text_part(text):
    return [{"type": "text", "text": text}]


@pytest.mark.parametrize(
    "pieces",
    [
        [None, _text_part("Hel"), _text_part("lo")],
        ["", [{"type": "thinking", "thinking": "Greet them."}], "Hel", None, "lo"],
    ],
)
def test_content_streamed_as_parts_is_passed_through_and_traced_whole(api, model, hosted_agent, pieces):
    choices = [*({"delta": {"content": piece}} for piece in pieces), {"delta": {}, "finish_reason": "stop"}]
    model.say(Raw(events=[*({"choices": [choice]} for choice in choices), "[DONE]"]))
    reply = api.send("POST", f"agents/{hosted_agent.id}/openai/chat/completions", HELLO | {"stream": True})
    stream = b"".join(reply.streaming_content).decode()
    assert (
        all(json.dumps(piece, separators=",:") in stream for piece in pieces if piece) and "[DONE]" in stream
    )
    assert api.get(f"generations/{reply['Naturali-Generation-Id']}")["output"]["content"] == "Hello"


def test_gemini_gets_one_system_message_and_a_signature_on_every_call(api, model, generate, provider):
    api.patch(f"ai-providers/{provider.id}", {"provider": "google"})
    api.post("rules", {"trigger": {"type": "always"}, "action": "Be brief."})
    signed = call("nope") | {"extra_content": {"google": {"thought_signature": "its own"}}}
    model.say(calls(signed), calls(call("nope")), "Done")
    api.post(f"{generate}?wait=true", HELLO)
    system, *rest = model.requests[-1]["messages"]
    assert system["content"].startswith("You help customers of a shop.") and "Be brief." in system["content"]
    asked = [message["tool_calls"][0] for message in rest if message["role"] == "assistant"]
    signatures = [each["extra_content"]["google"]["thought_signature"] for each in asked]
    assert signatures == ["its own", "skip_thought_signature_validator"]


def test_rules_judge_the_preset_that_is_sent_and_not_what_the_model_wrote(
    api, model, generate, bind, endpoint
):
    bind({"name": "pay", "preset_parameters": {"amount": 500}, "execute": {"url": endpoint.url}})
    trigger = {"type": "tool", "tools": ["pay"], "when": "args.amount > 100"}
    api.post("rules", {"trigger": trigger, "action": "Too much.", "mode": "block"})
    model.say(calls(call("pay", {"amount": 1})), "Sorry.")
    api.post(f"{generate}?wait=true", HELLO)
    assert endpoint.received == []
