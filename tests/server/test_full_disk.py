"""SQLite fails at its page limit just as it does on a full disk. PostgreSQL is made to raise that error."""

from contextlib import contextmanager

import pytest
from django.db import connection
from django.urls import reverse

from naturali.agents.models import Agent
from naturali.projects.models import ApiKey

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
    try:
        yield
    finally:
        connection.cursor().execute("DROP FUNCTION no_space CASCADE")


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
