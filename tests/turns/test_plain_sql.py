"""The statements that a turn sends as plain SQL, which no queryset checks for us."""

import re

import pytest
from django.db import connection

from memory.models import Memory
from naturali.agents.models import Agent, Conversation
from naturali.core import sql
from naturali.projects.models import ApiKey, Project
from naturali.turns.models import Generation, Step, ToolCall, Transcript
from tests.support.doors import Gateway
from tests.support.turns import SHOP_TOOLS
from wiki.models import Firing

PLAIN = re.compile(r"^\s*SELECT .* FROM \w+_\w+\s", re.DOTALL)  # the ORM quotes its names
BY_PROJECT = re.compile(r'project_id( AS text\))? = %s|wiki_rulesetversion WHERE "key" IN')
TESTED_APART = re.compile("FROM (memory_passage|turns_part)")
SETTINGS = {"notifications_webhook", "provider", "rule"}  # of which a project has a few, however busy it is


@pytest.fixture
def statements(api, agent, hosted_agent, model):
    """Those of turns with a conversation and without, each with a call that is held, and of a gateway's chat."""
    store = api.post("memory-stores", {"name": "Customers"})
    api.post("memories", {"memory_store_id": store["id"], "content": "Refunds go to the card"})
    api.patch(f"agents/{agent.id}", {"knowledge_config": {"memory_store_ids": [store["id"]]}})
    rule = {"trigger": {"type": "tool", "tools": ["issue_refund"]}, "action": "Ask first.", "mode": "approve"}
    api.post("rules", rule)
    sent = {}

    def note(execute, statement, parameters, *more):
        if PLAIN.search(statement) and not TESTED_APART.search(statement):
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
            for _ in range(2):
                turn = api.post("turns", asking | customer)
                for _try in range(2):  # a retry finds its item by id
                    api.post(f"turns/{turn['id']}/tool-calls", call)
                api.post(
                    f"turns/{turn['id']}/complete", {"messages": [{"role": "assistant", "content": "Wait"}]}
                )
        chat = Gateway(api, model, None, "bo", lambda *call: "Sent")
        chat.agent, chat.conversation, model.otherwise = hosted_agent.id, "ticket-8", "Done."
        for order in "AB":
            chat.turn("lookup_order", {"order_id": order})
    assert sent
    return sent


def test_each_names_its_project_except_the_one_that_finds_the_key(statements, project):
    unscoped = [
        statement
        for statement, parameters in statements.items()
        if project.id not in parameters or not BY_PROJECT.search(statement)
    ]
    assert [each.partition(" WHERE ")[2].strip() for each in unscoped] == ["api_key.token_hash = %s"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans tables as small as these")
def test_none_reads_a_whole_table_or_a_whole_project(statements):
    for statement, parameters in statements.items():
        with connection.cursor() as cursor:
            cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            plan = " ".join(step for *_, step in cursor.fetchall())
        assert "SCAN" not in plan.replace("SCAN CONSTANT ROW", ""), statement
        assert set(re.findall(r"SEARCH (\w+) [\w ]+\(project_id=\?\)", plan)) <= SETTINGS, statement


def stored(row):
    values = {field.attname: getattr(row, field.attname) for field in row._meta.fields}
    return {name: bytes(value) if isinstance(value, memoryview) else value for name, value in values.items()}


def test_rows_are_read_as_the_orm_reads_them(statements):
    for model in (Agent, ApiKey, Conversation, Firing, Generation, Memory, Project, ToolCall, Transcript):
        plain = sql.rows(model, f"SELECT * FROM {model._meta.db_table}", [])
        theirs = model.objects.in_bulk()
        assert plain
        for row in plain:
            assert repr(stored(row)) == repr(stored(theirs[row.pk]))


def test_rows_are_written_as_the_orm_writes_them(play):
    turn = play("Hello").generation
    data = {"text": "100% “ü” \\ %s ?", "list": [None, 1.5, True]}
    fields = {
        "project_id": turn.project_id,
        "generation": turn,
        "kind": "test",
        "started_at": turn.created_at,
    }
    steps = [Step(**fields, data=data, title="%s", failed=True) for _ in range(3)]
    steps[0].save()
    sql.insert(steps[1])
    sql.insert_numbered(steps[2])
    written = list(turn.steps.filter(kind="test", started_at=turn.created_at, data__list__1=1.5).values())
    assert [each | {"id": 0} for each in written] == [written[0] | {"id": 0}] * 3
    assert written[2]["id"] == steps[2].pk

    steps[0].failed, steps[2].data = False, {}
    sql.update_each([steps[0], steps[2]], ["data", "failed"])
    stored = [(step.failed, step.data) for step in turn.steps.filter(kind="test")]
    assert stored == [(False, data), (True, data), (True, {})]
