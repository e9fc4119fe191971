from functools import partial
from statistics import median

from naturali.bench import texts
from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts.base import Column
from naturali.bench.timing import in_turns


def measure(column: Column, site: Installation) -> None:
    client = Client(site)
    floor, search = in_turns(column.rounds(100), client.floor, client.search)
    column.against_floor("Search memories", median(search), floor, 1.5)
    # A write starts a search for conflicts in the background, which must not slow the floor.
    floor, write = in_turns(column.rounds(40), partial(client.floor, texts.fact), client.write, pause=0.15)
    column.against_floor("Write a memory", median(write), floor, 1.5)
    if site.is_postgres:
        measure_recall(column, site)


def measure_recall(column: Column, site: Installation, where: str = "") -> None:
    owners = ("shared memories", "an end user with 0.1% of the store")
    for owner, share in zip(owners, site.step("measure_recall"), strict=True):
        column.add(f"Exact top 10 found{where}, {owner}", "95%", f"{share:.1%}", met=share >= 0.95)
