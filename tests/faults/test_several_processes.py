"""`serve --processes`, on PostgreSQL and without Redis."""

import os
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import psycopg
import pytest

from tests.faults.test_busy_server import HELLO, generate_path, refuses_connections, statuses
from tests.support.server import Installation, eventually

pytestmark = [pytest.mark.faults, pytest.mark.xdist_group("others")]


@pytest.fixture(scope="module")
def installation(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    installation = Installation(folder, DATABASE_URL=postgres.new_database()).bootstrap()
    yield installation
    installation.stop()


@pytest.fixture
def server(installation):
    """Started again only after a test that has stopped it."""
    if installation.process is None or installation.process.poll() is not None:
        installation.start("--processes", "2")
    return installation


def children(server):
    found = subprocess.run(["pgrep", "-P", str(server.process.pid)], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def healthy_client(server, stack):
    client = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port, timeout=60)))
    client.request("GET", "/healthz")
    assert client.getresponse().read() == b'{"status": "ok"}'
    return client


def holders(server, clients):
    """How many of these connections each process has."""
    ports = {f"{client.sock.getsockname()[1]:04X}" for client in clients}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    sockets = {f"socket:[{row[9]}]" for row in rows if row[2][-4:] in ports}
    return Counter(
        pid
        for pid in children(server)
        for descriptor in Path(f"/proc/{pid}/fd").iterdir()
        if Path(os.path.realpath(descriptor)).name in sockets
    )


def spread_of_new_clients(server):
    with ExitStack() as stack:
        return holders(server, [healthy_client(server, stack) for _ in range(8)])


def test_connections_are_shared_evenly(server):
    assert list(spread_of_new_clients(server).values()) == [4, 4]


def test_each_process_runs_the_jobs_of_its_requests(server, model):
    model.otherwise = "Hi"
    with server.client() as one, server.client() as other:
        path = generate_path(one, model)
        assert [http.post(path, json=HELLO).status_code for http in (one, other)] == [202, 202]
        eventually(lambda: statuses(one) == {"completed"}, seconds=20)  # sooner than the sweep would
    assert len(model.requests) == 2


def test_a_taken_port_is_named(server, tmp_path):
    second = Installation(tmp_path, DATABASE_URL=server.env["DATABASE_URL"])
    refused = second.command("serve", "--port", str(server.port), "--processes", "2")
    assert refused.returncode == 1
    assert "another program is using that port" in refused.stderr


def test_the_process_with_the_schedule_is_replaced_while_the_other_serves(server):
    def schedulers():
        return [
            pid for pid in children(server) if b"--scheduler" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]

    [dead] = schedulers()
    os.kill(dead, signal.SIGKILL)
    eventually(lambda: f"Process {dead} ended" in server.log.read_text())
    eventually(lambda: list(spread_of_new_clients(server).values()) == [4, 4], pause=0.3)
    assert len(schedulers()) == 1
    with psycopg.connect(server.env["DATABASE_URL"], autocommit=True) as database:
        database.execute(
            "INSERT INTO jobs_outboxentry"
            " (name, args, project_id, lane, key, status, attempts, error, error_kind, created_at, run_at, sweep_at)"
            " VALUES ('jobs.forget_old_failures', '[]', '', '', 'lost', 'pending', 0, '', '', now(), now(), now())"
        )
        eventually(lambda: not database.execute("SELECT FROM jobs_outboxentry WHERE key = 'lost'").rowcount)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_when_the_parent_ends_requests_finish_and_no_process_is_left(server, model, ending):
    may_end, processes = threading.Event(), children(server)
    model.say(lambda _: may_end.wait(120) and "Finished")
    with server.client() as http, ThreadPoolExecutor() as pool:
        waiting = pool.submit(http.post, f"{generate_path(http, model)}?wait=true", json=HELLO)
        eventually(lambda: not model.script)
        server.process.send_signal(ending)
        eventually(lambda: refuses_connections(server))
        may_end.set()
        assert waiting.result().json()["output"]["content"] == "Finished"
    assert server.process.wait(60) == (0 if ending == signal.SIGTERM else -ending)
    assert len(processes) == 2
    eventually(lambda: all(map(has_ended, processes)))
    assert "Traceback" not in server.log.read_text()
