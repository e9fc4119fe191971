"""Several processes of one installation."""

import subprocess
import sys
from contextlib import contextmanager

from tests.support.server import eventually, free_port


class Process:
    def __init__(self, installation, name, *arguments):
        self.name, self._env = name, installation.env
        self.log = installation.folder / f"{name}.log"
        self._line = [sys.executable, "-m", "naturali", *arguments]
        self._starts = 0

    def launch(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(self._line, env=self._env, stdout=log, stderr=log)
        self._starts += 1

    def wait_until_ready(self):
        eventually(
            lambda: not self.is_alive or self.log.read_text().count(" is running") == self._starts, 180
        )
        assert self.is_alive, self.log.read_text()

    @property
    def is_alive(self):
        return self._process.poll() is None

    def kill(self):
        self._process.kill()
        self._process.wait()

    def crash_and_restart(self):
        assert self.is_alive, self.log.read_text()
        self.kill()
        start(self)

    def terminate(self):
        self._process.terminate()
        return self._process.wait(120)


class Web(Process):
    def __init__(self, installation, name):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(installation, name, "serve", "--port", str(port))


def start(*processes):
    """At the same moment, so that on a new database they race to migrate it."""
    for process in processes:
        process.launch()
    for process in processes:
        process.wait_until_ready()


@contextmanager
def running(*processes):
    try:
        start(*processes)
        yield
    finally:
        for process in processes:
            process.kill()
