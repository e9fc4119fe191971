"""A throwaway Naturali: a data folder, a database and a `naturali serve` process."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from django.conf import settings
from django.core.management import CommandError

from naturali.bench.servers import free_port, running

STEP_SECONDS = 4 * 3600


class Installation:
    """On SQLite, or in a database of its own on a PostgreSQL server. Closing `stack` removes it."""

    def __init__(self, stack: ExitStack, postgres_url: str = "", template: str = "template1") -> None:
        self._stack, self._postgres_url = stack, postgres_url
        self._folder = folder = Path(stack.enter_context(TemporaryDirectory(prefix="naturali-bench-")))
        self._database = f"naturali_bench_{uuid4().hex[:12]}"
        database_url = ""
        if postgres_url:
            database_url = stack.enter_context(_database(postgres_url, self._database, template))
        self.is_postgres = bool(database_url)
        self.name = "PostgreSQL" if database_url else "SQLite"
        self.ids: dict[str, str] = {}
        self.partition: dict[str, Any] = {}
        self.port = self._pid = 0
        self._log = folder / "serve.log"
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("NATURALI_") or name.startswith("NATURALI_EMBEDDER")
        }
        self._environment = inherited | {
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": "naturali.bench.settings",
            "NATURALI_DATA_DIR": str(folder),
            "PYTHONDONTWRITEBYTECODE": "",  # an installed Naturali does not compile its source at each start
            "PYTHONPATH": str(settings.PACKAGE_DIR.parent),
        }

    def copy(self) -> "Installation":
        """While no server runs."""
        twin = Installation(self._stack, self._postgres_url, template=self._database)
        shutil.copytree(self._folder, twin._folder, dirs_exist_ok=True)
        twin.ids, twin.partition = dict(self.ids), self.partition
        return twin

    def grow(self, what: str, size: int) -> "Installation":
        added = self.step(f"grow_{what}", size)
        if what == "memories":
            self.partition = added
        else:
            self.ids |= added or {}
        return self

    def step(self, name: str, *sizes: int) -> Any:
        """Run one of the steps in `__main__.py` on this installation's database."""
        line = [sys.executable, "-m", "naturali.bench", name, *map(str, sizes)]
        done = subprocess.run(
            line, env=self._environment, capture_output=True, text=True, timeout=STEP_SECONDS
        )
        if done.returncode:
            raise CommandError(f"The step {name} failed on {self.name}:\n{done.stderr}")
        return json.loads(done.stdout)

    @contextmanager
    def serving(self, *options: str) -> Iterator[None]:
        self.port = free_port()
        line = [sys.executable, "-m", "naturali", "serve", "--port", str(self.port), *options]
        with running(line, self._environment, self._log, self.port, "/healthz") as self._pid:
            yield

    def resident_mb(self) -> float:
        statm = Path(f"/proc/{self._pid}/statm")
        if statm.exists():
            return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._pid)])) * 1024 / 1e6


@contextmanager
def _database(server_url: str, name: str, template: str) -> Iterator[str]:
    import psycopg

    try:
        server = psycopg.connect(server_url, autocommit=True, connect_timeout=10)
    except psycopg.Error as error:
        raise CommandError(f"Cannot reach PostgreSQL at --postgres-url: {error}") from None
    with server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
