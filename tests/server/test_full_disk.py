"""SQLite fails at its page limit just as it does on a full disk. PostgreSQL is made to raise that error."""

from contextlib import contextmanager

import pytest
from django.db import connection
from django.urls import reverse

from naturali.agents.models import Agent
from naturali.projects.models import ApiKey
from naturali.server import disk

pytestmark = pytest.mark.django_db(transaction=True)


def pragma(text):
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {text}").fetchone()[0]


@contextmanager
def page_limit():
    connection.cursor().execute("VACUUM")
    limit = pragma("max_page_count")
    pragma("max_page_count = 1")
    try:
        yield
    finally:
        pragma(f"max_page_count = {limit}")
    assert pragma("integrity_check") == "ok"


@contextmanager
def refused_inserts():
    execute = connection.cursor().execute
    execute("CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
    for table in (Agent._meta.db_table, ApiKey._meta.db_table):
        execute(f"CREATE TRIGGER no_space AFTER INSERT ON {table} EXECUTE FUNCTION no_space()")
    execute(
        "CREATE FUNCTION no_file() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'"
    )
    execute(
        "CREATE EVENT TRIGGER no_file ON ddl_command_end WHEN TAG IN ('CREATE TABLE AS') EXECUTE FUNCTION no_file()"
    )
    try:
        yield
    finally:
        connection.cursor().execute("DROP FUNCTION no_space, no_file CASCADE")


full_disk = page_limit if connection.vendor == "sqlite" else refused_inserts


def test_the_api_says_that_the_disk_is_full_and_goes_on_afterwards(api):
    agent = {"name": "Wordy", "instructions": "Be kind. " * 2000}
    with full_disk():
        assert api.post("agents", agent, expect=507)["error"]["code"] == "STORAGE_FULL"
        assert api.get("agents")["total"] == 0
    api.post("agents", agent)


def test_a_page_says_that_the_disk_is_full(owner):
    owner.client.raise_request_exception = False
    with full_disk():
        for number in range(200):
            response = owner.client.post(reverse("account-keys"), {"name": f"Key {number}"})
            if response.status_code != 200:
                break
    assert response.status_code == 507
    assert "disk is full" in response.text


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's disk is not ours to see")
def test_healthz_fails_while_sqlites_disk_has_no_space(client, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(disk, "LEAST_FREE_BYTES", 2**62)
        refusal = client.get("/healthz")
    assert (refusal.status_code, refusal.json()) == (503, {"status": "the disk is full"})
    assert client.get("/healthz").status_code == 200


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite's disk is asked")
def test_healthz_fails_from_a_refused_write_until_postgresql_can_write_again(api, client):
    with refused_inserts():
        api.post("agents", {"name": "Wordy"}, expect=507)
        refusal = client.get("/healthz")
    assert (refusal.status_code, refusal.json()) == (503, {"status": "the disk is full"})
    assert client.get("/healthz").status_code == 200
    assert "naturali_space_trial" not in connection.introspection.table_names()
