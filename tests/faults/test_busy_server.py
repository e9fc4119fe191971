import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import httpx2
import pytest

from naturali.jobs.worker import LIMITS
from tests.support.http import Raw, ScriptedModel
from tests.support.server import Installation, eventually

pytestmark = [pytest.mark.faults, pytest.mark.xdist_group("others")]

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
SHORT_DRAIN = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "naturali.site.settings"
django.setup()
from naturali.server import cli, serving
serving.DRAIN_SECONDS = 0.2
cli.main()
"""


def generate_path(http, model):
    name = f"For {model.url}"
    provider = {"name": name, "provider": "custom", "default_model": "m", "base_url": model.url}
    agent = {"name": name, "ai_provider_id": http.post("ai-providers", json=provider).json()["id"]}
    return f"agents/{http.post('agents', json=agent).json()['id']}/generate"


def statuses(http):
    return {turn["status"] for turn in http.get("generations?limit=100").json()["data"]}


def refuses_connections(installation):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", installation.port)) != 0


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("original")).with_tables().bootstrap()


@pytest.fixture
def server(original, tmp_path):
    """A copy, which is quicker than migrating. Killed at the end, so that nobody waits for its jobs."""
    shutil.copytree(original.folder / "data", tmp_path / "data")
    installation = Installation(tmp_path)
    installation.account, installation.token = original.account, original.token
    try:
        yield installation.start()
    finally:
        installation.process.kill()
        installation.process.wait()


@pytest.mark.parametrize("trouble", ["hangs", "answers 429"])
def test_a_provider_in_trouble_holds_up_no_other_project(server, model, trouble):
    over = threading.Event()

    def troubled_reply(request):
        if trouble == "hangs":
            over.wait()
        return Raw({"error": {}}, 429, {"Retry-After": "100"})

    model.otherwise, urgent = "Hi", LIMITS["urgent"]
    with closing(ScriptedModel()) as troubled, server.client() as neighbour:
        project = neighbour.post(f"{server.url}/v1/projects", json={"name": "Other"}).json()["id"]
        troubled.otherwise, path = troubled_reply, generate_path(neighbour, troubled)
        try:
            for _ in range(urgent.total + 5):  # enough to take every thread, if it were let
                assert neighbour.post(path, json=HELLO).status_code == 202
            eventually(lambda: len(troubled.requests) >= urgent.per_project)
            with server.client(project) as http:
                http.post(generate_path(http, model), json=HELLO)
                eventually(lambda: statuses(http) == {"completed"})
            assert statuses(neighbour) == {"in_progress"}
        finally:
            over.set()


def test_sigterm_lets_requests_and_then_jobs_finish(server, model):
    job_may_end, request_may_end = threading.Event(), threading.Event()
    model.say(lambda _: job_may_end.wait(120) and "Done", lambda _: request_may_end.wait(120) and "Finished")
    with server.client() as http, ThreadPoolExecutor() as pool:
        path = generate_path(http, model)
        http.post(path, json=HELLO)
        eventually(lambda: len(model.script) == 1)
        waiting = pool.submit(http.post, f"{path}?wait=true", json=HELLO)
        eventually(lambda: not model.script)
        server.process.terminate()
        eventually(lambda: refuses_connections(server))
        request_may_end.set()
        assert waiting.result().json()["output"]["content"] == "Finished"
        job_may_end.set()
        assert server.process.wait(60) == 0
    with server.start().client() as http:
        assert statuses(http) == {"completed"}


def test_sigterm_ends_a_wait_for_a_reviewer_with_the_item_as_it_stands(server):
    with server.client() as http, ThreadPoolExecutor() as pool:
        agent = http.post("agents", json={"name": "Own"}).json()["id"]
        rule = {"trigger": {"type": "tool", "tools": ["refund"]}, "action": "Ask first.", "mode": "approve"}
        http.post("rules", json=rule)
        turn = http.post("turns", json=HELLO | {"agent_id": agent}).json()["id"]
        call = {"id": "call_1", "name": "refund", "arguments": {}}
        item = http.post(f"turns/{turn}/tool-calls", json=call).json()["approval_id"]
        waiting = pool.submit(http.get, f"approvals/{item}?wait=60")
        time.sleep(1)  # nothing shows that it has begun to wait
        server.process.terminate()
        assert waiting.result(timeout=20).json()["status"] == "pending"
        assert server.process.wait(20) == 0


def test_sigterm_ends_the_process_while_the_provider_hangs_on_a_stream_a_request_and_a_job(
    original, tmp_path, model
):
    shutil.copytree(original.folder / "data", tmp_path / "data")
    server, over = Installation(tmp_path), threading.Event()
    server.account, server.token, server.program = original.account, original.token, ["-c", SHORT_DRAIN]
    model.otherwise = lambda _: over.wait(120) and "Too late"
    with server.start().client() as http, ThreadPoolExecutor() as pool:
        try:
            path = generate_path(http, model)
            http.post(path, json=HELLO)
            waiting = pool.submit(http.post, f"{path}?wait=true", json=HELLO)
            stream = pool.submit(http.post, path, json=HELLO | {"stream": True})
            eventually(lambda: len(model.requests) == 3)
            server.process.terminate()
            assert server.process.wait(30) == 1
            assert waiting.result().json()["error"]["code"] == "SERVER_STOPPING"
            assert "The server was stopped" in stream.result().text
            assert "jobs still running" in server.log.read_text()
        finally:
            over.set()
            server.process.kill()


FEW_FILES = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 200))
runpy.run_module("naturali", run_name="__main__")
"""


def test_a_server_opens_as_many_files_as_it_may_and_outlives_having_none_left(tmp_path):
    server = Installation(tmp_path).with_tables()
    server.program = ["-c", FEW_FILES]
    try:
        descriptors = Path(f"/proc/{server.start().process.pid}/fd")
        with ExitStack() as crowd:
            for _ in range(300):
                crowd.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            eventually(lambda: len(list(descriptors.iterdir())) == 200, seconds=20)
        eventually(lambda: httpx2.get(f"{server.url}/healthz", timeout=20).is_success, seconds=20)
    finally:
        server.stop()
    assert "may open 200 files" in server.log.read_text()
    assert "Error in HTTPServer.serve" not in server.log.read_text()


STOPPED_WHILE_LOADING = """
import os, time, django
os.environ["DJANGO_SETTINGS_MODULE"] = "naturali.site.settings"
django.setup()
from naturali.server import cli, serving

def load():
    serving.server_is_stopping.wait()
    time.sleep(1.5)
    print("Loaded", flush=True)

serving.load_encoder = load
cli.main()
"""


def test_a_stop_just_after_the_start_lets_the_embedding_model_load(tmp_path):
    server = Installation(tmp_path).with_tables()
    server.program = ["-c", STOPPED_WHILE_LOADING]
    server.start().stop()
    assert (server.process.returncode, "Loaded" in server.log.read_text()) == (0, True)
