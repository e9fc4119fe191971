import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.server import ROOT

HERE = Path(__file__).parent


def test_one_new_file_is_a_whole_new_kind(tmp_path):
    """In a copy of the app and a process of its own, which runs dropped_in/in_use.py and the samples."""
    shutil.copytree(ROOT / "wiki", tmp_path / "wiki")
    shutil.copy(HERE / "dropped_in/total_at_most.py", tmp_path / "wiki/checks")
    shutil.copy(HERE / "dropped_in/long_message.py", tmp_path / "wiki/triggers")
    tests = [HERE / "dropped_in/in_use.py", HERE / "test_every_kind.py"]
    chosen = ["-k", "in_use or total_at_most or long_message or drafting"]
    options = [
        "-o",
        "pythonpath=",
        "-o",
        "django_find_project=false",
        "--tb=short",
        "-p",
        "no:cacheprovider",
        "-q",
    ]
    # On PostgreSQL both processes would want the one test database.
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    env["PYTHONPATH"] = str(ROOT)  # after the working directory, so that the copy is the one found
    line = [sys.executable, "-m", "pytest", *tests, *chosen, *options]
    done = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
