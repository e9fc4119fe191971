"""How many SQL statements a turn takes, without BEGIN and COMMIT. Lower a figure when it falls."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.turns import SHOP_TOOLS

pytestmark = pytest.mark.django_db(transaction=True)

RULES = [
    {"trigger": {"type": "always"}, "action": "Thank them.", "check": {"type": "says", "phrases": ["thank"]}},
    {"trigger": {"type": "keyword", "phrases": ["refund"]}, "action": "Explain how refunds work."},
    {
        "trigger": {"type": "tool", "tools": ["issue_refund"]},
        "action": "Look the order up first.",
        "check": {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]},
        "mode": "block",
    },
]


@pytest.fixture
def count_turn(api, agent_api, agent):
    """The counts for begin, gate, result, gate, result and complete."""
    store = api.post("memory-stores", {"name": "Customers"})
    api.post("memories", {"memory_store_id": store["id"], "content": "Refunds go to the card"})
    api.patch(f"agents/{agent.id}", {"knowledge_config": {"memory_store_ids": [store["id"]]}})
    for rule in RULES:
        api.post("rules", rule)

    def count_turn(order, **customer):
        counts = []

        def note(execute, statement, *more):
            counts[-1] += not statement.startswith("BEGIN")
            return execute(statement, *more)

        def post(path, body):
            counts.append(0)
            with connection.execute_wrapper(note):
                return agent_api.post(path, body)

        said = [{"role": "user", "content": f"Refund order {order}"}]
        turn = post("turns", {"agent_id": agent.id, "messages": said, "tools": SHOP_TOOLS, **customer})
        assert turn["memories"] and turn["firings"]
        for name in ("lookup_order", "issue_refund"):
            call = {"id": name, "name": name, "arguments": {"order_id": order}}
            assert post(f"turns/{turn['id']}/tool-calls", call)["decision"] == "allow"
            post(f"turns/{turn['id']}/tool-results", {"tool_call_id": name, "output": "done"})
        post(
            f"turns/{turn['id']}/complete",
            {"messages": [{"role": "assistant", "content": f"Thanks, {order}"}]},
        )
        return counts

    return count_turn


def test_a_turn(count_turn):
    count_turn("A1", end_user="ana")
    expected = {"postgresql": [13, 9, 5, 10, 5, 13], "sqlite": [16, 9, 5, 11, 5, 12]}
    assert count_turn("A2", end_user="ana") == expected[connection.vendor]


def test_a_turn_takes_no_more_late_in_a_conversation_than_early(count_turn):
    counts = [count_turn(f"A{number}", end_user="ana", conversation_id="chat") for number in range(8)]
    expected = {"postgresql": [26, 12, 6, 13, 6, 20], "sqlite": [30, 12, 6, 14, 6, 19]}
    assert counts[2] == counts[7] == expected[connection.vendor]


@pytest.mark.parametrize(
    ("cel", "reads"), [('calls.all(c, c.name != "delete")', 0), ("calls.all(c, c.result.ok)", 1)]
)
def test_a_turns_own_results_are_fetched_together_and_only_for_a_rule_that_reads_them(api, play, cel, reads):
    check = {"type": "expression", "cel": cel}
    api.post(
        "rules",
        {"trigger": {"type": "tool", "tools": ["save"]}, "action": "Check.", "check": check, "mode": "block"},
    )
    turn = play("Tidy up")
    for number in range(5):
        turn.call("read", {"file": number}, {"ok": True})
    with CaptureQueriesContext(connection) as queries:
        assert turn.gate("save", {}).decision == "allow"
    selected = [each["sql"].partition(" FROM ")[0] for each in queries if each["sql"].startswith("SELECT")]
    assert sum("result" in columns for columns in selected) == reads
