"""Running a server on loopback for as long as it is measured."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from django.core.management import CommandError

START_SECONDS = 120


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running(line: list[str], environment: dict[str, str], log: Path, port: int, health: str) -> Iterator[int]:
    """Gives the process id, once the path `health` answers."""
    with log.open("w") as output:
        process = subprocess.Popen(line, env=environment, stdout=output, stderr=output, process_group=0)
    try:
        _wait_until_healthy(process, port, health)
        yield process.pid
    except CommandError as error:
        raise CommandError(f"{error}\nThe server's log ends:\n{log.read_text()[-3000:]}") from None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # its data is thrown away, so there is nothing to drain
        process.wait()


def _wait_until_healthy(process: "subprocess.Popen[bytes]", port: int, health: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with (
            suppress(OSError),
            closing(HTTPConnection("127.0.0.1", port, timeout=START_SECONDS)) as connection,
        ):
            connection.request("GET", health)
            if connection.getresponse().status == 200:
                return
        time.sleep(0.02)
    raise CommandError("The server did not start.")
