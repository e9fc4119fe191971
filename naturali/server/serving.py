"""One process: a threaded web server, with the job worker and the scheduler beside it if wanted."""

import gc
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.management import CommandError
from filelock import FileLock, Timeout

from naturali.api.hangups import server_is_stopping
from naturali.jobs.worker import start_scheduler, start_worker
from naturali.server import open_files, watching
from naturali.server.web import WebServer
from wiki.runtime.encoding import load_encoder

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 25  # orchestrators commonly wait 30 seconds between SIGTERM and SIGKILL
STOP_SECONDS = 48  # for requests and then jobs, so that the process is gone within 50
WARM_UP_SECONDS = 5  # how long a stop waits for it; it may be downloading the model

_left_unfinished = threading.Event()
_stop_signals: list[float] = []  # when each came
_warming_up = threading.Lock()


@contextmanager
def sole_server() -> Iterator[None]:
    """The embedded default keeps its queue in one process, so a data folder has one server."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(settings.NATURALI_DATA_DIR / "serve.lock", timeout=0))
        except Timeout:
            raise CommandError(
                f"Another Naturali is already serving {settings.NATURALI_DATA_DIR}. "
                "Stop it, or set NATURALI_DATA_DIR to another folder."
            ) from None
        yield


@contextmanager
def running() -> Iterator[None]:
    """Around `answering` and `working`. If they leave work unfinished, the process ends without waiting for it."""
    open_files.raise_limit()
    watching.start()
    try:
        yield
    finally:
        watching.stop()
        if _left_unfinished.is_set():
            os._exit(1)  # a normal exit would wait for its threads
        _let_warm_up_end()


@contextmanager
def answering(listener: socket.socket, kind: type[WebServer]) -> Iterator[None]:
    server = kind(listener, WSGIHandler(), threads=settings.NATURALI_THREADS, drain_seconds=DRAIN_SECONDS)
    server.prepare()
    threading.Thread(target=server.serve, name="web", daemon=True).start()
    try:
        yield
    finally:
        server_is_stopping.set()
        server.stop()
        if not server.requests.is_idle():
            logger.warning("Stopping with requests still open. Their turns will be marked as failed.")
            _left_unfinished.set()


@contextmanager
def working(*, scheduler: bool) -> Iterator[None]:
    worker = start_worker()
    if scheduler:
        start_scheduler()
    try:
        yield
    finally:
        if not worker.stop(min(DRAIN_SECONDS, _seconds_left())):
            logger.warning("Stopping with jobs still running. They stay in the outbox for the next worker.")
            _left_unfinished.set()


def _seconds_left() -> float:
    signalled_at = min(_stop_signals, default=time.monotonic())
    return max(0, signalled_at + STOP_SECONDS - time.monotonic())


def warm_up() -> None:
    """Load now what the first turn would otherwise wait for."""
    threading.Thread(target=_load_for_turns, name="warm-up", daemon=True).start()


def _load_for_turns() -> None:
    with _warming_up:
        load_encoder()
    gc.collect()
    gc.freeze()  # or each full collection would stop every thread for 100 ms, to walk these modules again


def _let_warm_up_end() -> None:
    """ONNX Runtime aborts the process if Python ends while a thread is in it."""
    if _warming_up.acquire(timeout=min(WARM_UP_SECONDS, _seconds_left())):
        _warming_up.release()


def catch_stop() -> Callable[[], bool]:
    """From now on SIGINT and SIGTERM only make the returned function true."""

    def note(number: int, frame: object) -> None:
        _stop_signals.append(time.monotonic())
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait for the drain

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, note)
    return lambda: bool(_stop_signals)


def wait_for_stop() -> None:
    """It polls, as the system may give the signal to another thread, which would leave this one asleep."""
    is_stopping = catch_stop()
    while not is_stopping():
        time.sleep(0.1)
