"""The command line, against a running server."""

import json
import subprocess
import sys

import pytest

from tests.support.server import ROOT, Installation, free_port


@pytest.fixture
def naturali(installation, http):
    def naturali(line, *more, expect=0, **env):
        account = {"NATURALI_TOKEN": installation.token, "NATURALI_PROJECT": http.project_id}
        done = installation.command(
            *line.split(), *more, **{"NATURALI_BASE_URL": installation.url, **account, **env}
        )
        assert done.returncode == expect, done.stderr
        return done

    return naturali


def test_a_memory_rule_is_added_listed_and_turned_off(naturali, http):
    store = http.post("memory-stores", json={"name": "Customers"}).json()["id"]
    agent = http.post("agents").json()["id"]
    where = f"--project-id {http.project_id} --memory-store-id {store}"
    added = naturali(
        f"create-memory-rule {where} --on agents.generation.completed --source-agent-ids {agent}"
    )
    rule = json.loads(added.stdout)
    assert rule["source_agent_ids"] == [agent]
    assert json.loads(naturali(f"list-memory-rules {where}").stdout)["data"] == [rule]
    off = naturali(
        f"update-memory-rule --project-id {http.project_id} --memory-rule-id {rule['id']} --enabled false"
    )
    assert json.loads(off.stdout)["enabled"] is False


def test_flags_take_their_types_from_the_schema(naturali, tmp_path):
    (tmp_path / "agent.json").write_text('{"name": "from file", "role": "sales", "model": "m"}')
    line = (
        f"create-agent --json @{tmp_path}/agent.json --name 007 --max-steps 3 --model null --knowledge-config"
    )
    agent = json.loads(naturali(line, '{"limit": 2}').stdout)
    assert (agent["name"], agent["role"], agent["max_steps"], agent["model"]) == ("007", "sales", 3, None)
    assert agent["knowledge_config"] == {"limit": 2}
    assert naturali(f"delete-agent --agent-id {agent['id']}").stdout == ""


def test_a_key_is_limited_to_agents(naturali, http):
    ours, also, other = (http.post("agents").json()["id"] for _ in range(3))
    key = json.loads(naturali(f"create-api-key --name Bot --role agent --agent-ids {ours},{also}").stdout)
    assert key["agent_ids"] == sorted([ours, also])

    begin = ["--messages", '[{"role": "user", "content": "Hi"}]']
    naturali(f"begin-turn --agent-id {ours}", *begin, NATURALI_TOKEN=key["token"])
    refused = naturali(f"begin-turn --agent-id {other}", *begin, expect=1, NATURALI_TOKEN=key["token"])
    assert "limited to certain agents" in refused.stderr


def test_errors_go_to_stderr_with_exit_code_1(naturali):
    refused = naturali("get-agent --agent-id agent_nope", expect=1)
    assert (refused.stdout, json.loads(refused.stderr)["error"]["code"]) == ("", "RESOURCE_NOT_FOUND")
    assert "--max-steps takes INTEGER" in naturali("create-agent --max-steps many", expect=1).stderr
    assert "Did you mean list-agents" in naturali("list-agent", expect=1).stderr
    assert "NATURALI_TOKEN" in naturali("list-agents", expect=1, NATURALI_TOKEN="").stderr
    nowhere = f"http://127.0.0.1:{free_port()}"
    assert "not reachable" in naturali("list-agents", expect=1, NATURALI_BASE_URL=nowhere).stderr


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("NATURALI_TOKEN", "nat_sk_…", "NATURALI_TOKEN has a character"),
        ("NATURALI_PROJECT", "My project", "no project with the id My project"),
        ("NATURALI_PROJECT", "", "set NATURALI_PROJECT"),
        ("NATURALI_BASE_URL", "127.0.0.1:8000", "must start with http://"),
        ("NATURALI_BASE_URL", "{url}/p/proj_1", "404 with a web page"),
    ],
)
def test_a_wrong_variable_is_the_one_that_is_blamed(naturali, installation, tmp_path, variable, value, cause):
    (tmp_path / "rules.yaml").write_text("rules: [Always greet the customer.]")
    wrong = {variable: value.format(url=installation.url)}
    assert cause in naturali(f"plan-rules {tmp_path}/rules.yaml", expect=1, **wrong).stderr


def test_every_operation_has_help_and_none_loads_django(installation):
    program = f"""
import contextlib, sys
from naturali.server.cli import operations, transcripts
client = operations.Client({installation.url!r}, "", "")
commands = operations.load_commands(client)
operations.load_commands = lambda client: commands
for name in commands:
    with contextlib.suppress(SystemExit):
        operations.run(client, name, ["--help"])
assert "django" not in sys.modules
print(len(commands))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("usage: naturali ") == int(done.stdout.split()[-1]) > 100


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--help", "list-approvals"),
        ("create-rule --help", "--mode"),
        ("help restore", "--key-file"),
        ("import-transcripts -h", "--agent-id"),
    ],
)
def test_help_needs_no_server_and_no_settings_and_leaves_nothing_behind(tmp_path, endpoint, line, words):
    unused = Installation(tmp_path, NATURALI_BASE_URL=endpoint.url, DATABASE_URL="nonsense")
    done = unused.command(*line.split())
    assert (done.returncode, done.stderr) == (0, "")
    assert words in done.stdout
    assert (endpoint.received, list(tmp_path.iterdir())) == ([], [])


def test_importing_transcripts_keeps_good_rows_names_bad_ones_and_adds_nothing_twice(
    naturali, http, tmp_path
):
    good = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    rows = [
        json.dumps({"id": id, "messages": messages})
        for id, messages in enumerate([good, [{"role": "x"}], good])
    ]
    (tmp_path / "log.jsonl").write_text("\n".join([rows[0], "{broken", *rows[1:]]))
    line = f"import-transcripts {tmp_path}/log.jsonl --agent-id {http.post('agents').json()['id']}"
    preview = naturali(f"{line} --dry-run", expect=1)
    assert "is read as OpenAI chat" in preview.stderr
    assert (
        "It would give: new 2.\nThe first conversation, on line 1:\n  User: Hi\n  Agent: Hello"
        in preview.stderr
    )
    assert "log.jsonl, line 2: This is not JSON" in preview.stderr
    first = json.loads(naturali(line, expect=1).stdout)
    assert first == json.loads(preview.stdout)
    assert (first["file"]["conversations"], first["file"]["turns"]) == (2, 2)
    assert (first["imported"], [error["line"] for error in first["errors"]]) == (2, [2, 3])
    assert json.loads(naturali(line, expect=1).stdout) == first | {"imported": 0, "skipped": 2, "turns": 0}


def test_a_file_is_imported_in_the_guessed_encoding_or_in_the_one_named(naturali, tmp_path):
    rule = "Zwroty powyżej 200 zł wymagają zgody kierownika."
    policy = tmp_path / "policy.md"
    policy.write_bytes(f"- {rule}\n".encode("cp1250"))

    guessed = naturali(f"import-rules --dry-run --file {policy}")
    assert json.loads(guessed.stdout)["rules"][0]["action"] == rule
    assert "Windows-1250" in guessed.stderr
    assert rule in guessed.stderr

    named = naturali(f"import-rules --dry-run --file {policy} --encoding cp1252")
    assert json.loads(named.stdout)["rules"][0]["action"] == rule.encode("cp1250").decode("cp1252")
    assert named.stderr == ""

    as_the_guess_names_it = naturali(f"import-rules --dry-run --file {policy} --encoding Windows-1250")
    assert json.loads(as_the_guess_names_it.stdout)["rules"][0]["action"] == rule
