"""schemathesis, seeded and short, against the demo project of a real server."""

import os
import subprocess
import sys

import pytest

from naturali.embeddings import get_embedder
from tests.support.server import Installation

pytestmark = pytest.mark.clients

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
LISTS = {
    "agent_id": "agents",
    "approval_id": "approvals",
    "conversation_id": "conversations",
    "generation_id": "generations",
    "memory_conflict_id": "memory-conflicts",
    "memory_rule_id": "memory-rules",
    "memory_store_id": "memory-stores",
    "page_id": "pages",
    "rule_id": "rules",
    "signal_id": "signals",
    "space_id": "spaces",
    "tool_id": "tools",
    "trace_id": "traces",
}


ONLY_ITSELF = """
import socket

def getaddrinfo(host, port, *args, resolve=socket.getaddrinfo, **options):
    if (host, port) != ("127.0.0.1", {port}):
        raise socket.gaierror("The fuzzed server may reach nothing but itself.")
    return resolve(host, port, *args, **options)

socket.getaddrinfo = getaddrinfo
"""


@pytest.fixture
def demo(tmp_path):
    """The fuzzer makes up addresses for tools, providers and webhooks, so the server's resolver is stubbed."""
    get_embedder()  # downloaded now, as the server will not be able to
    installation = Installation(tmp_path)
    (tmp_path / "sitecustomize.py").write_text(ONLY_ITSELF.format(port=installation.port))
    installation.env["PYTHONPATH"] += f"{os.pathsep}{tmp_path}"
    try:
        yield installation.start("--demo").bootstrap()
    finally:
        installation.stop()


def real_ids(demo):
    """Without them nearly every request would stop at a 404."""
    with demo.client() as http:
        project_id = http.get(f"{demo.url}/v1/projects").json()["data"][-1]["id"]
    with demo.client(project_id) as http:
        ids = {name: http.get(path).json()["data"][0]["id"] for name, path in LISTS.items()}
        ids["memory_id"] = http.get("memories", params={"memory_store_id": ids["memory_store_id"]}).json()[
            "data"
        ][0]["id"]
    return ids | {"project_id": project_id}


def test_no_request_gets_a_500_or_a_reply_outside_the_schema(demo, tmp_path):
    ids = real_ids(demo)
    settings = [
        "[parameters]",
        *(f'"path.{name}" = "{value}"' for name, value in ids.items()),
        "[checks.not_a_server_error]",
        'expected-statuses = ["2xx", "4xx", "502"]',
    ]
    (tmp_path / "schemathesis.toml").write_text("\n".join(settings))
    line = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{demo.url}/v1/openapi.json",
        "--checks",
        CHECKS,
    ]
    line += ["--header", f"Authorization: Bearer {demo.token}", "--phases", "examples,fuzzing", "--seed", "1"]
    line += ["--max-examples", os.environ.get("FUZZ_EXAMPLES", "10"), "--generation-database", "none"]
    line += ["--suppress-health-check", "all", "--no-shrink"]
    # Deleting comes last, and spares the project, so that the ids stay real.
    for selection in (
        ["--exclude-method", "DELETE"],
        ["--include-method", "DELETE", "--exclude-operation-id", "deleteProject"],
    ):
        done = subprocess.run([*line, *selection], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-20_000:] + demo.log.read_text()[-10_000:]
