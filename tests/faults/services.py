"""A PostgreSQL and a Redis server of the test's own, which it may crash. `.ci/services` installs them."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

from tests.support.server import eventually, free_port


def binary(name):
    path = shutil.which(name, path=os.environ.get("TEST_SERVICES_BIN"))
    assert path, f"{name} was not found. Run these tests through `make`."
    return path


class Postgres:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="naturali-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")
        self._start()

    def url(self, database="postgres", user="postgres"):
        return f"postgres://{user}@127.0.0.1:{self.port}/{database}"

    def execute(self, sql):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self):
        name = f"test_{os.urandom(4).hex()}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def crash_and_restart(self):
        self._stop()
        self._start()

    def close(self):
        self._stop()
        shutil.rmtree(self.folder)

    def _start(self):
        options = f"-p {self.port} -k {self.folder} -h 127.0.0.1"
        self._run("pg_ctl", "start", "--log", self.folder / "log", "--timeout=300", "--options", options)

    def _stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, name, *arguments):
        line = [binary(name), *arguments, "--pgdata", self.folder]
        subprocess.run(line, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self, folder, *options):
        self.port, self._folder, self._options = free_port(), folder, options
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._start()

    def client(self):
        return redis.Redis.from_url(self.url, decode_responses=True)

    def empty(self):
        """Returns how many messages were waiting."""
        with self.client() as client:
            waiting = sum(client.llen(queue) for queue in client.scan_iter(_type="list"))
            client.flushall()
        return waiting

    def crash_and_restart(self):
        self.close()
        self._start()

    def close(self):
        self._process.kill()
        self._process.wait()

    def _start(self):
        line = [binary("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen([*line, *self._options], cwd=self._folder, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        with suppress(redis.ConnectionError), self.client() as client:
            return client.ping()
        return False
