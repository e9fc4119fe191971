"""Redis, and the machine's variables, may be other applications' too."""

import subprocess
import sys
from contextlib import closing

import pytest
from celery import Celery

from tests.faults.processes import Process, Web, running
from tests.faults.services import Redis
from tests.support.certificates import make_certificate
from tests.support.server import ROOT, Installation, eventually, free_port

pytestmark = [pytest.mark.faults, pytest.mark.xdist_group("others")]


@pytest.fixture
def neighbour(broker):
    """Another application with a job that waits. Returns its variables."""
    with Celery("billing", broker=broker.url, set_as_current=False, fixups=[]) as app:
        app.send_task("billing.send_invoice")
    urls = dict.fromkeys(["BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"], broker.url)
    modules = {"LOADER": "billing.loader:Loader", "CONFIG_MODULE": "billing.config"}
    return {f"CELERY_{name}": value for name, value in (urls | modules).items()}


def finish_a_background_turn(installation, web, model):
    model.say("Hello.")
    installation.url = web.url
    with installation.bootstrap().client() as http:
        provider = {"name": "P", "provider": "custom", "default_model": "m", "base_url": model.url}
        provider_id = http.post("ai-providers", json=provider).json()["id"]
        agent = http.post("agents", json={"ai_provider_id": provider_id}).json()["id"]
        http.post(f"agents/{agent}/generate", json={"messages": [{"role": "user", "content": "Hi"}]})
        eventually(lambda: http.get("generations").json()["data"][0]["status"] == "completed")


def announce_a_job(folder, url):
    program = "from naturali.jobs import broker; broker.send(1, 'background', '', '')"
    env = Installation(folder, NATURALI_BROKER_URL=url).env
    line = [sys.executable, ROOT / "manage.py", "shell", "--no-imports", "--command", program]
    return subprocess.run(line, env=env, capture_output=True, text=True, timeout=120)


def test_another_applications_variables_are_ignored(tmp_path, broker, neighbour, model):
    installation = Installation(tmp_path, **neighbour).with_tables()
    with broker.client() as redis:
        theirs = set(redis.keys())
        with running(web := Web(installation, "web")):
            finish_a_background_turn(installation, web, model)
        assert (redis.llen("celery"), set(redis.keys())) == (1, theirs)


def test_on_a_shared_redis_only_our_own_keys_are_touched(tmp_path, broker, neighbour, model):
    installation = Installation(
        tmp_path, NATURALI_BROKER_URL=broker.url, NATURALI_ALLOWED_NETWORKS="127.0.0.1"
    )
    web, worker = Web(installation, "web"), Process(installation, "worker", "worker", "--scheduler")
    with broker.client() as redis:
        theirs = set(redis.keys())
        redis.execute_command("ACL SETUSER default resetkeys ~naturali:* resetchannels")
        with running(web, worker):
            finish_a_background_turn(installation, web, model)
        redis.execute_command("ACL SETUSER default allkeys")
        assert redis.acl_log() == []
        assert (redis.llen("celery"), set(redis.keys()) - set(redis.keys("naturali:*"))) == (1, theirs)


def test_two_installations_have_a_queue_each(tmp_path, broker):
    for name in ("staging", "production", "production"):
        assert announce_a_job(tmp_path / name, broker.url).returncode == 0
    with broker.client() as redis:
        assert sorted(redis.llen(queue) for queue in redis.scan_iter(_type="list")) == [1, 2]


def test_a_certificate_must_be_trusted_and_name_the_host(tmp_path):
    (certificate, key), port = make_certificate(tmp_path), free_port()
    tls = f"--tls-port {port} --tls-cert-file {certificate} --tls-key-file {key} --tls-auth-clients no"
    with closing(Redis(tmp_path, *tls.split())) as broker:
        trusting = f"{port}/0?ssl_ca_certs={certificate}"
        assert "self-signed" in announce_a_job(tmp_path, f"rediss://localhost:{port}/0").stderr
        assert "mismatch" in announce_a_job(tmp_path, f"rediss://127.0.0.1:{trusting}").stderr
        assert broker.empty() == 0
        assert announce_a_job(tmp_path, f"rediss://localhost:{trusting}").returncode == 0
        assert broker.empty() == 1
