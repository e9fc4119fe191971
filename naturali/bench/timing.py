"""Timing loops. Each stops at a count or a time, whichever comes first."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from django.core.management import CommandError

from naturali.bench.client import Client, time_ms
from naturali.bench.installation import Installation
from naturali.bench.upstream import QUICK, SLOW, Upstream
from naturali.bench.wire import connect, send, tokens

WARM_UP_ROUNDS = 3
MAX_SECONDS = 20


def in_turns(
    rounds: int, *works: Callable[[], object], pause: float = 0, seconds: float = MAX_SECONDS
) -> list[Sequence[float]]:
    """The times of each work in ms. They alternate, so that all meet the same state of the machine."""
    return sample(rounds, *(partial(_after, pause, work) for work in works), seconds=seconds)


def sample(rounds: int, *timers: Callable[[], float], seconds: float = MAX_SECONDS) -> list[Sequence[float]]:
    for timer in timers * WARM_UP_ROUNDS:
        timer()
    deadline, rows = time.monotonic() + seconds, list[list[float]]()
    while len(rows) < rounds and time.monotonic() < deadline:
        rows.append([timer() for timer in timers])
    return list(zip(*rows, strict=True))


def _after(pause: float, work: Callable[[], object]) -> float:
    if pause:
        time.sleep(pause)
    return time_ms(work)


def per_second(works: Sequence[Callable[[], object]], seconds: float) -> float:
    """How often the works are done in all, while each is repeated in a thread of its own."""
    started = time.perf_counter()

    def repeat(work: Callable[[], object]) -> int:
        done = 0
        while time.perf_counter() - started < seconds:
            work()
            done += 1
        return done

    with ThreadPoolExecutor(len(works)) as pool:
        return sum(pool.map(repeat, works)) / (time.perf_counter() - started)


def first_token_ms(start: Callable[[], Iterator[bytes]]) -> float:
    started = time.perf_counter()
    stream = start()
    next(stream)
    elapsed = time.perf_counter() - started
    deque(stream, maxlen=0)
    return elapsed * 1000


def direct_stream(model: Upstream) -> Callable[[], Iterator[bytes]]:
    connection = connect(model.server_port)
    return lambda: tokens(send(connection, "/chat/completions", {"model": QUICK, "stream": True}, {}))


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
