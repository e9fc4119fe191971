"""The code that users run, taken from git's history. It runs on today's libraries."""

import io
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import psycopg

from tests.support.server import ROOT, Installation

RELEASES = ["e8db6fd"]  # add each commit that is released


def check_out(commit, folder):
    done = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, f"This test needs a clone that holds {commit}: {done.stderr.decode()}"
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def installation_of(source, folder, database_url):
    """The safe path keeps Python from preferring the code in the current folder."""
    installation = Installation(folder, PYTHONPATH=str(source), PYTHONSAFEPATH="1", DATABASE_URL=database_url)
    folder.mkdir(exist_ok=True)
    return installation


def review_signals_now(installation):
    """The schedule would do it at any moment, and so change the rows between two readings."""
    code = "from naturali.site.overview.jobs import review_signals; review_signals.function()"
    line = [
        sys.executable,
        "-m",
        "django",
        "shell",
        "--settings",
        "naturali.site.settings",
        "--command",
        code,
    ]
    subprocess.run(line, env=installation.env, check=True, capture_output=True)


def query(installation, sql):
    if url := installation.env["DATABASE_URL"]:
        connection = psycopg.connect(url)
    else:
        connection = sqlite3.connect(installation.folder / "data/naturali.sqlite3")
    with closing(connection):
        return connection.execute(sql).fetchall()
