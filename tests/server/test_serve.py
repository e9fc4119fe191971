"""The real server process."""

import json
import socket
import stat
import threading
from http.client import HTTPConnection

import httpx2

from tests.support.http import Raw
from tests.support.server import Installation, eventually, free_port

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}


def hosted_agent(http, model):
    provider = {"name": "Scripted", "provider": "custom", "default_model": "m", "base_url": model.url}
    provider_id = http.post("ai-providers", json=provider).json()["id"]
    return http.post("agents", json={"name": "Hosted", "ai_provider_id": provider_id}).json()["id"]


def chunk(text, finish_reason=None):
    return {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}]}


def test_it_is_healthy_and_keeps_its_secret_key_private(installation):
    assert httpx2.get(f"{installation.url}/healthz").status_code == 200
    assert httpx2.get(f"{installation.url}/static/css/app.css").status_code == 200
    assert stat.S_IMODE((installation.folder / "data/secret_key").stat().st_mode) == 0o600
    assert installation.account["sign_in_url"].startswith(installation.url)


def test_its_own_worker_runs_a_background_turn(http, model):
    model.say("Hi there")
    accepted = http.post(f"agents/{hosted_agent(http, model)}/generate", json=HELLO)
    assert accepted.status_code == 202
    path = f"generations/{accepted.json()['generation_id']}"
    eventually(lambda: http.get(path).json()["status"] == "completed")
    assert http.get(path).json()["output"]["content"] == "Hi there"


def test_text_reaches_the_client_before_the_model_has_finished(http, model):
    seen, in_time = threading.Event(), []
    model.say(
        Raw(events=[chunk("One"), lambda: in_time.append(seen.wait(20)), chunk("Two", "stop"), "[DONE]"])
    )
    with http.stream(
        "POST", f"agents/{hosted_agent(http, model)}/generate", json=HELLO | {"stream": True}
    ) as reply:
        lines = filter(None, reply.iter_lines())
        assert json.loads(next(lines)[6:]) == {"choices": [{"delta": {"content": "One"}}]}
        seen.set()
        assert list(lines)[-1] == "data: [DONE]"
    assert in_time == [True]


def test_a_second_server_on_the_same_folder_says_so(installation):
    second = installation.command("serve", "--port", str(free_port()))
    assert second.returncode == 1
    assert "already serving" in second.stderr


def test_a_taken_port_is_named(installation, tmp_path):
    second = Installation(tmp_path).command("serve", "--port", str(installation.port))
    assert second.returncode == 1
    assert f":{installation.port}: another program is using that port" in second.stderr


def test_several_processes_on_sqlite_are_refused(installation):
    refused = installation.command("serve", "--port", str(free_port()), "--processes", "2")
    assert refused.returncode == 1
    assert "--processes needs PostgreSQL" in refused.stderr


def test_a_request_whose_body_never_came_does_nothing(installation, http):
    client = HTTPConnection("127.0.0.1", installation.port, timeout=60)
    headers = {"Authorization": http.headers["Authorization"], "Content-Length": "20"}
    client.request("POST", f"{http.base_url.path}agents", headers=headers)
    client.sock.shutdown(socket.SHUT_WR)
    reply = client.getresponse()
    assert (reply.status, json.load(reply)["error"]["code"]) == (408, "BODY_INCOMPLETE")
    assert http.get("agents").json()["total"] == 0
