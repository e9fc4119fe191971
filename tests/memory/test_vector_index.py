import psycopg
import pytest
from django.db import connection

from memory.search.dialect import dialect
from memory.search.postgres import BUILD_LOCK

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite searches without an index")

NAME = "memory_passage_graph_7"


@pytest.fixture
def other(transactional_db):
    """A connection of another process."""
    with psycopg.connect(**connection.get_connection_params() | {"autocommit": True}) as other:
        yield other
        other.execute(f"DROP INDEX IF EXISTS {NAME}")


@pytest.fixture
def interrupted_build(other):
    """A build waits for open writes, and this one is cancelled while it does."""
    with other.transaction(), connection.cursor() as cursor:
        other.execute("LOCK TABLE memory_passage IN ROW EXCLUSIVE MODE")
        cursor.execute("SET lock_timeout = '100ms'")
        with pytest.raises(Exception, match="lock timeout"):
            dialect().prepare_for(7)
        cursor.execute("RESET lock_timeout")


def is_valid(other):
    return other.execute(
        "SELECT indisvalid FROM pg_index WHERE indexrelid = %s::regclass", [NAME]
    ).fetchone()[0]


def test_an_interrupted_index_is_built_again(interrupted_build, other):
    assert not is_valid(other)
    dialect().prepare_for(7)
    assert is_valid(other)


def test_an_index_that_another_process_is_building_is_left_to_it(interrupted_build, other):
    assert other.execute("SELECT pg_try_advisory_lock(%s)", [BUILD_LOCK]).fetchone() == (True,)
    dialect().prepare_for(7)
    assert not is_valid(other)
