"""A request that works without the gateway works with it."""

import json
import threading

import pytest

from tests.doors.dialects.shop import asked, lookup, refund
from tests.support.upstreams.clients import (
    API_ERRORS,
    DIALECTS,
    FUNCTIONS,
    ChatClient,
    MessagesClient,
    ResponsesClient,
    events,
)
from tests.support.upstreams.script import Call, Failure, Reply

SCHEMA = {"type": "json_schema", "schema": {"type": "object"}}
JSON_MODE = {
    ChatClient: {"response_format": {"type": "json_object"}},
    ResponsesClient: {"text": {"format": {"type": "json_object"}}},
    MessagesClient: {"output_config": {"format": SCHEMA}},
}
FORCED = {ChatClient: "required", ResponsesClient: "required", MessagesClient: {"type": "any"}}
PICTURE = "https://example.com/lamp.png"
IMAGES = {
    ChatClient: {"type": "image_url", "image_url": {"url": PICTURE}},
    ResponsesClient: {"type": "input_image", "image_url": PICTURE, "detail": "auto"},
    MessagesClient: {"type": "image", "source": {"type": "url", "url": PICTURE}},
}

pytestmark = pytest.mark.parametrize("way", DIALECTS)


def test_built_in_tools_are_added_only_where_they_can_do_no_harm(shop, upstream, way):
    upstream.otherwise = "{}"

    def added(**options):
        shop.connect(way).say("Answer in JSON", **options)
        return [
            name for name in upstream.requests[-1].tool_names if name in ("write_memory", "remember_rule")
        ]

    many = [shop.connect(way).tool(FUNCTIONS[0] | {"name": f"tool_{number}"}) for number in range(128)]
    assert added(tools=None) == []
    shop.remember("Likes tea")
    assert sorted(added()) == ["remember_rule", "write_memory"]
    assert added(tools=None) == ["write_memory"]  # which the team has asked for
    assert added(tools=many) == []
    assert added(**JSON_MODE[way]) == added(tool_choice=FORCED[way]) == []
    added(tools=many[:127])
    assert len(upstream.requests[-1].tools) <= 128


def test_a_forced_choice_still_ends_in_a_call_for_the_client(shop, upstream, way):
    shop.demand_a_lookup()

    def obey(request):
        return lookup() if request.body.get("tool_choice") == FORCED[way] else "I would rather talk."

    upstream.say(refund(), obey)
    assert shop.connect(way).say("Refund order A", tool_choice=FORCED[way]).calls == asked(lookup())


def test_a_choice_that_changes_within_a_conversation_does_not_change_the_tools(shop, upstream, way):
    shop.remember("Likes tea")
    upstream.say(lookup(), "Delivered.", lookup("B"))
    client = shop.connect(way)
    client.report(client.say("Where is A?", tool_choice=FORCED[way]).calls[0], "delivered")
    client.say("And B?")
    client = shop.connect(way, user="bo")
    upstream.say("Hello.", lookup())
    client.say("Hello")
    client.say("Where is A?", tool_choice=FORCED[way])
    upstream.assert_only_appended(upstream.requests[:3])
    upstream.assert_only_appended(upstream.requests[3:])


@pytest.mark.parametrize("system", ["Be kind.", None])
def test_a_rule_and_a_memory_leave_one_system_prompt_and_the_picture(shop, upstream, way, system):
    shop.instruct("Greet people by name.")
    shop.remember("The customer bought a lamp")
    upstream.say("Oh no.", "Yes.")
    client = shop.connect(way)
    client.system = system
    words = {"type": "input_text" if way is ResponsesClient else "text", "text": "Look at my lamp"}
    client.say([words, IMAGES[way]])
    client.say("Do you see it?")
    first = upstream.requests[0]
    assert first.system.startswith(system or "") and "Greet people by name." in first.system
    assert "bought a lamp" in "".join(first.texts("user")) and "bought a lamp" not in first.system
    assert [json.loads(text) for text in first.texts("other")] == [IMAGES[way]]
    upstream.assert_only_appended()


def test_each_side_has_its_own_call_ids(shop, upstream, way):
    upstream.say(Reply("Let me look.", lookup("A"), lookup("B")), "Both are here.")
    client = shop.connect(way, streamed=True)
    looking = client.say("Where are A and B?")
    assert (looking.text, looking.calls) == ("Let me look.", asked(lookup("A"), lookup("B")))
    client.add_result(looking.calls[1], "B is here")
    client.report(looking.calls[0], "A is here")
    last = upstream.requests[-1]
    assert not [call.id for call in last.calls if call.id in looking.http.text]
    assert {each.id: each.text for each in last.results} == {
        last.calls[0].id: "A is here",
        last.calls[1].id: "B is here",
    }
    assert [turn["status"] for turn in shop.turns()] == ["completed"]


def test_text_streams_before_the_reply_has_ended(shop, upstream, way):
    client = shop.connect(way, streamed=True)
    upstream.say("Hi")
    client.say("Hello")
    request, seen, waited = client.http.request, threading.Event(), []
    upstream.say(Reply("One two three", before_end=lambda: waited.append(seen.wait(20))))
    with shop.http.stream("POST", request.url, content=request.content, headers=request.headers) as reply:
        for line in reply.iter_lines():
            if "One" in line:
                seen.set()
    assert waited == [True]


def test_a_stream_has_the_usage_that_was_asked_for_and_the_trace_has_it_anyway(shop, upstream, way):
    upstream.otherwise = "Hello."
    answer = shop.connect(way, streamed=True).say("Hi")
    assert shop.turn(answer)["usage"] == {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
    if way is ChatClient:
        assert all(chunk["choices"] and not chunk.get("usage") for chunk in events(answer.http))
        answer = shop.connect(way, streamed=True).say("Hi", stream_options={"include_usage": True})
    assert answer.output_tokens == 7


def test_headers_pass_both_ways_and_our_key_and_headers_stay_here(shop, upstream, way):
    trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    client = shop.connect(way, headers={"traceparent": trace, "Naturali-End-User": "bo"})
    advice = {"retry-after-ms": "1500", "retry-after": "2", "x-should-retry": "false"}
    upstream.say(Failure(429, "Slow down", advice), "Hello.")
    with pytest.raises(API_ERRORS, match="Slow down") as error:
        client.say("Hi")
    assert error.value.status_code == 429
    assert {name: client.http.headers.get(name) for name in advice} == advice
    assert shop.turn(client.send())["end_user"] == "bo"
    sent = upstream.requests[-1].headers
    assert sent["traceparent"] == trace
    assert "sk-provider" in sent["x-api-key" if way is MessagesClient else "Authorization"]
    assert shop.token not in str(sent) and not [name for name in sent if name.lower().startswith("naturali")]


def test_our_own_errors_are_in_the_dialect(shop, upstream, way):
    client = shop.connect(way)
    client.sdk = client.sdk.with_options(api_key="wrong")
    with pytest.raises(API_ERRORS) as error:
        client.say("Hi")
    body = client.http.json()
    assert (error.value.status_code, bool(body["error"]["message"])) == (401, True)
    if way is MessagesClient:
        assert (body["type"], body["error"]["type"]) == ("error", "authentication_error")
    client = shop.connect(way)
    for nonsense in (7, [7], [{"role": "user", "content": 7}], [{"type": [], "role": {}, "content": [7]}]):
        with pytest.raises(API_ERRORS) as error:
            client.send(extra_body={"input" if way is ResponsesClient else "messages": nonsense})
        assert error.value.status_code == 400
    upstream.take_refusals()  # which side refuses these does not matter


def test_a_turn_that_ends_in_an_output_tool_completes(shop, upstream, way):
    """Pydantic AI's `output_type`: the call is the answer, and no result follows."""
    shop.instruct("Say that prices are before tax.", check={"type": "never_says", "phrases": ["free"]})
    client = shop.connect(way)
    description = "The final response which ends this conversation"
    client.tools.append(client.tool(FUNCTIONS[0] | {"name": "final_result", "description": description}))
    upstream.say(Call("final_result", {"order_id": "A"}), Call("final_result", {"order_id": "B"}))
    answer = client.say("Which order?", tool_choice=FORCED[way])
    turn = shop.turn(answer)
    assert (turn["status"], [each["verdict"] for each in turn["firings"]]) == ("completed", ["followed"])
    client.add_result(answer.calls[0], "Final result processed.")
    client.say("And the other?", tool_choice=FORCED[way])
    upstream.assert_only_appended()
    assert [turn["status"] for turn in shop.turns()] == ["completed", "completed"]


def test_a_chat_with_no_tools_may_turn_to_json_mode(shop, upstream, way):
    upstream.reasoning, upstream.otherwise = False, "{}"
    shop.remember("Likes tea")
    client = shop.connect(way)
    client.say("Hello", tools=None)
    client.say("Answer in JSON", tools=None, **JSON_MODE[way])
    assert [request.tool_names for request in upstream.requests] == [["write_memory"], []]


def test_an_approved_call_waits_while_another_tool_is_forced(shop, upstream, way):
    def forcing(name):
        return {
            ChatClient: {"type": "function", "function": {"name": name}},
            ResponsesClient: {"type": "function", "name": name},
            MessagesClient: {"type": "tool", "name": name},
        }[way]

    shop.hold_refunds()
    upstream.say(refund(), "Wait.", lookup())
    client = shop.connect(way)
    shop.decide(client.say("Refund order A"), "approve")
    (call,) = client.send(tool_choice=forcing("lookup_order")).calls
    assert [call] == asked(lookup())
    assert client.report(call, "delivered", tool_choice=forcing("issue_refund")).calls == asked(refund())
