"""A real `naturali serve`, in a process and data folder of its own."""

import json
import os
import socket
import subprocess
import sys
import time

import httpx2
import pytest

from tests.support.schema import ROOT, copy_migrated

TLS = httpx2.create_ssl_context()  # for every client, or each would load the system's certificates


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=60, pause=0.05):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


class Installation:
    def __init__(self, folder, **settings):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("DJANGO_", "NATURALI_", "DATABASE_"))
        }
        self.env = inherited | {
            "NATURALI_DATA_DIR": str(folder / "data"),
            "PYTHONDONTWRITEBYTECODE": "",  # or each process would compile the source again
            "PYTHONPATH": str(ROOT),
            **settings,
        }
        self.log = folder / "serve.log"
        self.program = ["-m", "naturali"]
        self.process = None

    def with_tables(self):
        """On SQLite, where the first start is not what is tested."""
        copy_migrated(self.folder / "data" / "naturali.sqlite3")
        return self

    def command(self, *arguments, **env):
        line = [sys.executable, "-m", "naturali", *arguments]
        return subprocess.run(line, env=self.env | env, capture_output=True, text=True, timeout=120)

    def manage(self, *arguments):
        line = [sys.executable, str(ROOT / "manage.py"), *arguments]
        return subprocess.run(line, env=self.env, capture_output=True, text=True, timeout=600)

    def start(self, *flags):
        line = [sys.executable, *self.program, "serve", "--port", str(self.port), *flags]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(line, env=self.env, stdout=log, stderr=log)
        eventually(lambda: self.process.poll() is not None or "is running" in self.log.read_text(), 180)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def bootstrap(self, email="owner@example.com"):
        done = self.command("bootstrap", "--email", email, "--project", "Shop")
        assert done.returncode == 0, done.stderr
        self.account = json.loads(done.stdout)
        self.token = self.account["token"]
        return self

    def client(self, project_id=""):
        """An HTTP client whose paths are relative to a project."""
        base_url = f"{self.url}/v1/projects/{project_id or self.account['project_id']}/"
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx2.Client(base_url=base_url, headers=headers, timeout=60, verify=TLS)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """Shared by all tests of a process, so each takes a project of its own through `http`."""
    installation = Installation(tmp_path_factory.mktemp("installation")).with_tables()
    try:
        yield installation.start().bootstrap()
    finally:
        installation.stop()


@pytest.fixture
def http(installation):
    """Real HTTP to a new project of the running server. Its id is `http.project_id`."""
    with installation.client() as client:
        project_id = client.post(f"{installation.url}/v1/projects", json={"name": "Shop"}).json()["id"]
    with installation.client(project_id) as client:
        client.project_id = project_id
        yield client
