"""The statements that a turn sends as plain SQL, which no queryset checks for us."""

import re

import pytest
from django.db import connection

from tests.support.turns import SHOP_TOOLS


@pytest.fixture
def statements(api, agent):
    """Those of two turns, one with a conversation and one without, each with a call that is held."""
    store = api.post("memory-stores", {"name": "Customers"})
    api.post("memories", {"memory_store_id": store["id"], "content": "Refunds go to the card"})
    api.patch(f"agents/{agent.id}", {"knowledge_config": {"memory_store_ids": [store["id"]]}})
    rule = {"trigger": {"type": "tool", "tools": ["issue_refund"]}, "action": "Ask first.", "mode": "approve"}
    api.post("rules", rule)
    sent = {}

    def note(execute, statement, parameters, *more):
        if re.match(r"\s*SELECT (\*|id|token) FROM \w+\s+WHERE ", statement):  # the ORM quotes its names
            sent[statement] = parameters
        return execute(statement, parameters, *more)

    asking = {
        "agent_id": agent.id,
        "messages": [{"role": "user", "content": "Refund me"}],
        "tools": SHOP_TOOLS,
    }
    call = {"id": "a", "name": "issue_refund", "arguments": {"order_id": "A1", "amount": 5}}
    with connection.execute_wrapper(note):
        for customer in ({"end_user": "ana"}, {"conversation_id": "ticket-7"}):
            turn = api.post("turns", asking | customer)
            api.post(f"turns/{turn['id']}/tool-calls", call)
    assert sent
    return sent


def test_each_names_its_project_except_the_one_that_finds_the_key(statements, project):
    unscoped = [statement for statement, parameters in statements.items() if project.id not in parameters]
    assert unscoped == ["SELECT * FROM projects_apikey WHERE token_hash = %s"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans tables as small as these")
def test_none_reads_a_whole_table_or_a_whole_project(statements):
    for statement, parameters in statements.items():
        with connection.cursor() as cursor:
            cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            plan = " ".join(step for *_, step in cursor.fetchall())
        assert "SCAN" not in plan, statement
        assert "(project_id=?)" not in plan, statement
