import time

from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts.base import TURNS, Column

MAX_SECONDS = 600


def measure(column: Column, site: Installation) -> None:
    """Caches and threads fill during the first fifth. Flat means that the rest adds less than 5%."""
    turns = column.size(TURNS)
    with site.serving():
        client = Client(site)
        settled = _play(client, turns // 5)
        early = site.resident_mb()
        played = settled + _play(client, turns - settled)
        late = site.resident_mb()
    work = f"Memory after {settled:,} turns, then after {played:,}"
    column.add(work, "flat: within 5%", f"{early:.0f} MB, {late:.0f} MB", met=late <= early * 1.05)


def _play(client: Client, turns: int) -> int:
    deadline, played = time.monotonic() + MAX_SECONDS, 0
    while played < turns and time.monotonic() < deadline:
        client.begin()
        client.complete()
        played += 1
    return played
