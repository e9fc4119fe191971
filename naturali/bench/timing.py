"""Timing loops. Each stops at a count or a time, whichever comes first."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection

from django.core.management import CommandError

from naturali.bench.client import Client, send, time_ms, tokens
from naturali.bench.installation import Installation
from naturali.bench.upstream import QUICK, SLOW, Upstream

WARM_UP_ROUNDS = 3
MAX_SECONDS = 20


def in_turns(rounds: int, *works: Callable[[], object], pause: float = 0) -> list[Sequence[float]]:
    """The times of each work in ms. They alternate, so that all meet the same state of the machine."""
    return sample(rounds, *(partial(_after, pause, work) for work in works))


def sample(rounds: int, *timers: Callable[[], float]) -> list[Sequence[float]]:
    for timer in timers * WARM_UP_ROUNDS:
        timer()
    deadline, rows = time.monotonic() + MAX_SECONDS, list[list[float]]()
    while len(rows) < rounds and time.monotonic() < deadline:
        rows.append([timer() for timer in timers])
    return list(zip(*rows, strict=True))


def _after(pause: float, work: Callable[[], object]) -> float:
    if pause:
        time.sleep(pause)
    return time_ms(work)


def first_token_ms(start: Callable[[], Iterator[bytes]]) -> float:
    started = time.perf_counter()
    stream = start()
    next(stream)
    elapsed = time.perf_counter() - started
    deque(stream, maxlen=0)
    return elapsed * 1000


def direct_stream(model: Upstream) -> Callable[[], Iterator[bytes]]:
    connection = HTTPConnection("127.0.0.1", model.server_port, timeout=10)
    return lambda: tokens(send(connection, "/chat/completions", {"model": QUICK}, {}))


@contextmanager
def open_streams(site: Installation, model: Upstream, agent_id: str, count: int) -> Iterator[None]:
    with ThreadPoolExecutor(count) as readers:
        try:
            reading = [readers.submit(list, Client(site).stream(agent_id, SLOW)) for _ in range(count)]
            yield
            if any(each.done() for each in reading):
                raise CommandError("A stream ended before the measurement did.")
        finally:
            model.finish.set()
    model.finish.clear()
    for each in reading:
        each.result()
