import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from naturali.jobs.worker import LIMITS
from tests.support.http import Raw, ScriptedModel
from tests.support.server import Installation, eventually

pytestmark = pytest.mark.faults

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}


def generate_path(http, model):
    provider = {"name": "Model", "provider": "custom", "default_model": "m", "base_url": model.url}
    agent = {"name": "Hosted", "ai_provider_id": http.post("ai-providers", json=provider).json()["id"]}
    return f"agents/{http.post('agents', json=agent).json()['id']}/generate"


def statuses(http):
    return {turn["status"] for turn in http.get("generations?limit=100").json()["data"]}


@pytest.mark.parametrize("trouble", ["hangs", "answers 429"])
def test_a_provider_in_trouble_holds_up_no_other_project(installation, http, model, trouble):
    over = threading.Event()

    def troubled_reply(request):
        if trouble == "hangs":
            over.wait(120)
        return "At last" if over.is_set() else Raw({"error": {}}, 429, {"Retry-After": "20"})

    model.otherwise, urgent = "Hi", LIMITS["urgent"]
    with installation.client() as owner:
        project = owner.post(f"{installation.url}/v1/projects", json={"name": trouble}).json()["id"]
    with closing(ScriptedModel()) as troubled, installation.client(project) as neighbour:
        troubled.otherwise, path = troubled_reply, generate_path(neighbour, troubled)
        try:
            for _ in range(urgent.total + 5):  # enough to take every thread, if it were let
                assert neighbour.post(path, json=HELLO).status_code == 202
            eventually(lambda: len(troubled.requests) >= urgent.per_project)
            http.post(generate_path(http, model), json=HELLO)
            eventually(lambda: statuses(http) == {"completed"})
            assert statuses(neighbour) == {"in_progress"}
        finally:
            over.set()
        eventually(lambda: statuses(neighbour) == {"completed"})


def test_sigterm_lets_requests_and_jobs_finish(tmp_path, model):
    installation, stopping = Installation(tmp_path), threading.Event()
    model.otherwise = lambda request: stopping.wait(60) and "Finished"
    try:
        with installation.start().bootstrap().client() as http, ThreadPoolExecutor() as pool:
            path = generate_path(http, model)
            http.post(path, json=HELLO)
            waiting = pool.submit(http.post, f"{path}?wait=true", json=HELLO)
            eventually(lambda: len(model.requests) == 2)
            installation.process.terminate()
            threading.Timer(2, stopping.set).start()
            assert waiting.result().json()["output"]["content"] == "Finished"
            assert installation.process.wait(60) == 0
        with installation.start().client() as http:
            assert statuses(http) == {"completed"}
    finally:
        installation.stop()
