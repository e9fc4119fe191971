"""A client generated from the running server's OpenAPI document. `make test-clients` installs the generator."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.clients
HERE = Path(__file__).parent


def test_a_generated_client_manages_a_memory_rule_and_knows_the_kinds_of_check(installation, http, tmp_path):
    for name in ("package.json", "openapi-ts.config.ts", "calls.ts"):
        shutil.copy(HERE / name, tmp_path)
    (tmp_path / "node_modules").symlink_to(HERE / "node_modules")

    def run(program, *arguments):
        env = os.environ | {"NATURALI_BASE_URL": installation.url}
        line = [HERE / "node_modules/.bin" / program, *arguments]
        done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    store, agent = (http.post(path, json={"name": "x"}).json()["id"] for path in ("memory-stores", "agents"))
    run("openapi-ts")
    run(
        "tsc",
        "--noEmit",
        "--strict",
        "--skipLibCheck",
        "--target",
        "es2022",
        "--module",
        "preserve",
        "calls.ts",
    )
    replies = json.loads(
        run("tsx", "calls.ts", installation.url, installation.token, http.project_id, store, agent)
    )
    assert replies["created"]["source_agent_ids"] == [agent]
    assert replies["listed"]["data"] == [replies["created"]]
    assert replies["updated"]["enabled"] is False
    assert replies["countedBy"] == ["order_id"]


def test_the_docs_give_the_tested_configuration():
    assert (HERE / "openapi-ts.config.ts").read_text() in (HERE.parents[1] / "docs/api.md").read_text()
