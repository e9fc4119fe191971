"""What a gateway request may cost, in counts that no machine's speed changes."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from naturali.turns.upstream import groups
from tests.support.http import call, calls
from tests.support.turns import SHOP_TOOLS

HELLO = [{"role": "system", "content": "You help."}, {"role": "user", "content": "Where is my order?"}]


@pytest.fixture
def ask(api, hosted_agent, model):
    """Appends the answer, and a result for its call. Returns the numbers of statements and of commits."""
    api.post("rules", {"trigger": {"type": "always"}, "action": "Be brief."})

    def ask(messages, reply):
        model.say(reply)
        body = {"messages": messages, "tools": SHOP_TOOLS, "user": "ana"}
        with CaptureQueriesContext(connection) as queries:
            answer = api.post(f"agents/{hosted_agent.id}/openai/chat/completions", body)
        messages.append(answer["choices"][0]["message"])
        for each in messages[-1].get("tool_calls", []):
            messages.append({"role": "tool", "tool_call_id": each["id"], "content": "Sent"})
        return counted([query["sql"].lstrip() for query in queries])

    ask(list(HELLO), "Warm.")
    return ask


def counted(statements):
    """In a test, each outermost savepoint stands for a transaction. A write outside one commits by itself."""
    depth = commits = 0
    for statement in statements:
        commits += depth == 0 and statement.startswith(("SAVEPOINT", "INSERT", "UPDATE", "DELETE"))
        depth += statement.startswith("SAVEPOINT") - statement.startswith("RELEASE")
    return sum("SAVEPOINT" not in statement for statement in statements), commits


def look_up(order):
    return calls(call("lookup_order", {"order_id": order}))


def test_a_reply_commits_once_before_the_model_and_once_after(ask):
    messages = list(HELLO)
    first, commits = ask(messages, "On its way.")
    assert first <= 22 and commits == 2

    messages.append({"role": "user", "content": "Thanks"})
    later, commits = ask(messages, "You are welcome.")
    assert later <= 25 and commits == 2


def test_a_step_works_out_keys_only_for_what_is_new(ask, monkeypatch):
    messages = [HELLO[0]]
    for number in range(100):
        result = {"role": "tool", "tool_call_id": f"old_{number}", "content": f"Result {number}"}
        messages += [calls(call("lookup_order", {"order_id": number}, id=f"old_{number}")), result]
    messages.append(HELLO[1])
    for order in "AB":
        ask(messages, look_up(order))
    keyed, key_of = [], groups.key_of
    monkeypatch.setattr(groups, "key_of", lambda value: keyed.append(value) or key_of(value))

    _, commits = ask(messages, look_up("C"))

    assert 0 < len(keyed) < 10
    assert commits == 3  # the result, the gate, and the answer
