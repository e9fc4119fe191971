import time
from collections.abc import Iterator
from contextlib import contextmanager

from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts.base import Column


@contextmanager
def measured_serving(column: Column, site: Installation) -> Iterator[None]:
    started = time.monotonic()
    with site.serving():
        ready = time.monotonic() - started
        Client(site).begin()
        first = time.monotonic() - started
        time.sleep(1)
        size = site.resident_mb()
        yield
    column.add("Start, until `/healthz` answers", "5 s", f"{ready:.1f} s", met=ready <= 5)
    column.add("Start, until the first turn is answered", "none", f"{first:.1f} s")
    column.add("Idle server with the embedder loaded", "400 MB", f"{size:.0f} MB", met=size < 400)
