from functools import partial
from statistics import median

from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts.base import Column
from naturali.bench.timing import per_second, sample

CLIENTS = 8


def measure(column: Column, site: Installation) -> None:
    twin = site.copy()
    with site.serving(), twin.serving("--processes", "2"):
        one, two = sample(5, partial(_turns_a_second, site), partial(_turns_a_second, twin))
    work = f"Two processes: whole turns a second, {CLIENTS} clients"
    column.add_rates(work, median(two), median(one), 1.6, "one process")


def _turns_a_second(site: Installation) -> float:
    return per_second([Client(site).whole_turn for _ in range(CLIENTS)], seconds=1.5)
