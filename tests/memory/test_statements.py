"""What a search and a write cost in statements. Every turn's recall makes the same search."""

import re

import pytest
from django.db import connection

from memory.search import postgres

IS_POSTGRES = connection.vendor == "postgresql"


@pytest.fixture
def sent_by(write, monkeypatch):
    """`sent_by(work)`: its statements but for the key and the job, with a large partition and a small one."""
    monkeypatch.setattr(postgres, "EXACT_UP_TO", 5)
    for number in range(24):
        write(f"Order A{number}7 holds {number} kettles")
    write("Ana has a bicycle", end_user="ana")

    def sent_by(work):
        sent = []

        def note(execute, statement, *more):
            sent.append(statement)
            return execute(statement, *more)

        with connection.execute_wrapper(note):
            work()
        return [each for each in sent if not re.search("projects_|jobs_outboxentry|SAVEPOINT", each)]

    return sent_by


def test_a_search_reads_its_candidates_at_once(sent_by, find):
    found = []
    sent = sent_by(lambda: found.extend(find("my bicycle and order A37", end_user="ana")))
    assert {"Ana has a bicycle", "Order A37 holds 3 kettles"} <= set(found)
    # Partitions, words, candidates and memories. SQLite also looks for new vectors in each partition.
    assert len(sent) == (4 if IS_POSTGRES else 6)


@pytest.mark.skipif(IS_POSTGRES, reason="It holds no vectors in memory")
@pytest.mark.django_db(transaction=True)
def test_a_later_search_asks_once_for_new_vectors_and_finds_them(sent_by, find, write):
    find("my bicycle", end_user="ana")
    assert len(sent_by(lambda: find("my bicycle", end_user="ana"))) == 5
    write("Ana keeps a terrier", end_user="ana")
    assert find("dog", end_user="ana")[0] == "Ana keeps a terrier"


def test_a_write_inserts_its_rows_together(sent_by, write):
    sent = sent_by(lambda: write("The shop closes on Sundays"))
    # Store, lock, repeats, neighbours, inserts and size. SQLite has three inserts, and keeps its vectors fresh.
    assert len(sent) == (6 if IS_POSTGRES else 11)
