import re
import subprocess
import sys

import pytest
from django.db import connection

from tests.support.server import ROOT, Installation, free_port

PROXIED = {"NATURALI_PUBLIC_URL": "https://naturali.example.com"}


def test_the_manual_lists_exactly_the_settings_that_are_read():
    source = "".join(path.read_text() for path in (ROOT / "naturali").rglob("*.py"))
    read = set(re.findall(r'\b(?:text|flag|switch|items|number|choice)\(\s*"([A-Z]+_[A-Z_]+)"', source))
    table = re.findall(r"^\| `([A-Z_]+)` \|", (ROOT / "docs/deployment.md").read_text(), re.MULTILINE)
    assert "DATABASE_URL" in read
    assert set(table) == read


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("DATABASE_URL", "mysql://ana:hunter2@127.0.0.1/shop", "DATABASE_URL must look like"),
        ("DATABASE_URL", "postgres://ana:hunter2@127.0.0.1:{port}/shop", "Cannot reach the database"),
        ("NATURALI_DATA_DIR", f"{__file__}/data", "Set NATURALI_DATA_DIR to another folder"),
        ("NATURALI_LOG_FORMAT", "xml", "must be json or text"),
        ("NATURALI_TIME_ZONE", "Lisbon", "a name such as Europe/Lisbon"),
    ],
    ids=["scheme", "unreachable", "folder", "choice", "zone"],
)
def test_a_bad_setting_is_explained_in_one_line(tmp_path, name, value, words):
    installation = Installation(tmp_path, **{name: value.format(port=free_port())})
    done = installation.command("serve", "--port", str(installation.port))
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert words in line
    assert "hunter2" not in line


def test_a_command_in_the_wrong_data_folder_says_so(tmp_path):
    done = Installation(tmp_path).command("sign-in-link", "--email", "ana@example.com")
    assert "This database is empty. Check NATURALI_DATA_DIR" in done.stderr


def test_django_finds_nothing_unsafe_behind_a_proxy(tmp_path):
    line = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(line, env=Installation(tmp_path, **PROXIED).env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_commit_waits_for_the_disk(db):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL does so unless its operator says otherwise")
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous")
        assert cursor.fetchone() == (2,)  # FULL
