"""SQLite fails at its page limit just as it does on a full disk."""

from contextlib import contextmanager

import pytest
from django.db import connection
from django.urls import reverse

pytestmark = [
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has no such limit"),
    pytest.mark.django_db(transaction=True),
]


def pragma(text):
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {text}").fetchone()[0]


@contextmanager
def full_disk():
    connection.cursor().execute("VACUUM")
    limit = pragma("max_page_count")
    pragma("max_page_count = 1")
    try:
        yield
    finally:
        pragma(f"max_page_count = {limit}")


def test_the_api_says_that_the_disk_is_full_and_goes_on_afterwards(api):
    agent = {"name": "Wordy", "instructions": "Be kind. " * 2000}
    with full_disk():
        assert api.post("agents", agent, expect=507)["error"]["code"] == "STORAGE_FULL"
        assert api.get("agents")["total"] == 0
    api.post("agents", agent)
    assert pragma("integrity_check") == "ok"


def test_a_page_says_that_the_disk_is_full(owner):
    owner.client.raise_request_exception = False
    with full_disk():
        for number in range(200):
            response = owner.client.post(reverse("account-keys"), {"name": f"Key {number}"})
            if response.status_code != 200:
                break
    assert response.status_code == 507
    assert "disk is full" in response.text
