import psycopg
import pytest
from django.db import connection

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no pool"),
]


def backend_of_next_request():
    connection.close()
    with connection.cursor() as cursor:
        return cursor.execute("SELECT pg_backend_pid()").fetchone()[0]


def test_a_connection_that_the_server_has_just_closed_is_not_handed_out(monkeypatch):
    monkeypatch.setattr("naturali.server.postgres.base.TRUST_SECONDS", 60)
    used = {backend_of_next_request() for _ in range(25)}
    connection.close()
    with psycopg.connect(**connection.get_connection_params()) as operator:
        for backend in used:
            operator.execute("SELECT pg_terminate_backend(%s, 20000)", [backend])
    assert used.isdisjoint(backend_of_next_request() for _ in range(25))
