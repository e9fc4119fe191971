"""Turns go on while processes, the database and the broker crash. FAULT_TURNS and FAULT_SEED vary the run."""

import os
import random
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psycopg
import pytest

from tests.faults.processes import Process, Web, running, start
from tests.faults.traffic import CAUGHT, Traffic
from tests.support.server import Installation

pytestmark = pytest.mark.faults

TURNS = int(os.environ.get("FAULT_TURNS", "60"))
SEED = int(os.environ.get("FAULT_SEED", "1"))
CLIENTS = 6
ROUNDS = 1 + TURNS // 500  # how often each fault strikes
JOBS = "SELECT name, error FROM jobs_outboxentry WHERE args <> '[]'"  # the schedule's own have no arguments


@pytest.mark.xdist_group("shared")
def test_two_web_processes_and_two_workers_lose_nothing(tmp_path, postgres, broker, model, endpoint):
    url = postgres.new_database()
    installation = Installation(
        tmp_path, DATABASE_URL=url, NATURALI_BROKER_URL=broker.url, NATURALI_ALLOWED_NETWORKS="127.0.0.1"
    )
    webs = [Web(installation, f"web-{n}") for n in (1, 2)]
    workers = [
        Process(installation, "worker", "worker"),
        Process(installation, "both", "worker", "--scheduler"),
    ]
    faults = [broker.empty, *(each.crash_and_restart for each in [*webs, *workers, postgres, broker])]
    with running(*webs, *workers):
        traffic = Traffic(installation.bootstrap(), webs, model, endpoint, SEED)
        with traffic.calls_under_way() as cut_short:
            for worker in workers:
                worker.kill()
        traffic.finish_a_turn()
        assert broker.empty() > 0  # so only the outbox knows of that turn's memory rule
        start(*workers)
        survive(traffic, faults, cut_short, partial(psycopg.connect, url))
        assert [process.terminate() for process in [*webs, *workers]] == [0] * 4


@pytest.mark.xdist_group("embedded")
def test_the_embedded_default_loses_nothing(tmp_path, model, endpoint):
    installation = Installation(tmp_path).with_tables()
    web = Web(installation, "web")
    connect = partial(sqlite3.connect, tmp_path / "data/naturali.sqlite3")
    with running(web):
        traffic = Traffic(installation.bootstrap(), [web], model, endpoint, SEED)
        with traffic.calls_under_way() as cut_short:
            web.kill()
        start(web)
        survive(traffic, [web.crash_and_restart] * 2, cut_short, connect)
    assert query(connect, "PRAGMA integrity_check") == [("ok",)]


def survive(traffic, faults, cut_short, connect):
    started = time.monotonic()
    with closing(traffic.http):
        play(traffic, faults * ROUNDS)
        played = time.monotonic()
        traffic.settle(lambda: query(connect, f"{JOBS} AND status <> 'failed'"))
        settled = time.monotonic()
        turns = {turn["id"]: turn["status"] for turn in traffic.every("generations")}
        check_writes_survived(traffic)
        check_facts_landed_once(traffic, turns)
        check_nothing_was_released_twice(traffic)
        check_new_rules_applied(traffic, turns)
    assert set(turns.values()) == {"completed", "failed"}
    assert turns[cut_short] == "failed"
    assert query(connect, JOBS) == []
    print(
        f"{TURNS} turns and {len(faults) * ROUNDS} faults in {played - started:.0f} s, "
        f"settled {settled - played:.0f} s later; requests repeated: {dict(traffic.repeats)}; "
        f"{len(traffic.written)} writes checked; turns with continuations: {dict(Counter(turns.values()))}; "
        f"{len(traffic.releases)} contested releases; {len(traffic.refunds_sent())} calls made by workers; "
        f"{len(traffic.applied) + len(traffic.blocks)} new rules"
    )


def play(traffic, faults):
    """One client at a time breaks something, while the others are in the middle of their turns."""
    chance, one_at_a_time = random.Random(SEED), threading.Lock()
    schedule = dict(zip(chance.sample(range(CLIENTS, TURNS - CLIENTS), len(faults)), faults, strict=True))

    def turn(number):
        if number in schedule:
            with one_at_a_time:
                schedule[number]()
        traffic.play(number)

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(turn, range(TURNS)))


def check_writes_survived(traffic):
    for path, fields in traffic.written.items():
        assert fields.items() <= traffic.send("GET", path).json().items(), path


def check_facts_landed_once(traffic, turns):
    """A second write of a fact would be skipped as a duplicate, but the ledger would still show it."""
    landed = Counter(
        row["generation_id"] for row in traffic.every(f"memory-stores/{traffic.facts}/assertions")
    )
    assert landed == {turn_id: 1 for turn_id, status in turns.items() if status == "completed"}


def check_nothing_was_released_twice(traffic):
    assert {tuple(statuses) for statuses in traffic.releases.values()} == {(200, 409)}
    sent = Counter(traffic.refunds_sent())
    assert set(sent.values()) == {1}
    outcomes = {
        item["proposed_action"]["arguments"]["order"]: item["outcome"]
        for item in traffic.every("approvals?status=approved")
        if item["id"] not in traffic.releases
    }
    assert outcomes[CAUGHT] == "unknown"
    assert set(outcomes.values()) <= {"succeeded", "unknown"}
    assert {order for order in outcomes if outcomes[order] == "succeeded"} <= sent.keys() <= outcomes.keys()


def check_new_rules_applied(traffic, turns):
    assert set(traffic.applied.values()) == {True}
    assert traffic.blocks
    for turn_id, action in traffic.blocks.items():
        firings = traffic.send("GET", f"generations/{turn_id}").json()["firings"]
        prevented = [firing["action"] for firing in firings if firing["prevented"]]
        assert action in prevented or turns[turn_id] == "failed"


def query(connect, sql):
    with closing(connect()) as connection:
        return connection.execute(sql).fetchall()
