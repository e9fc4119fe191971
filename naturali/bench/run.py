"""What is loaded and measured on one database, in the order in which its data grows."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts import gateway, growth, memory, pages, peer, processes, rules, soak, start, turns
from naturali.bench.parts.base import MEMORIES, RULES, TURNS, Column
from naturali.bench.parts.growth import Pair

PARTS = ["turns", "memory", "gateway", "growth", "pages", "rules", "peer", "processes"]
LONG_PARTS = ["soak", "million"]  # they run only when named, and take five minutes and an hour
FEW_MEMORIES = 1000

_SERVED = {"turns": turns.measure, "memory": memory.measure, "gateway": gateway.measure}
_ON_FULL_DATA = {*_SERVED, "growth", "pages", "rules", "million"}


@dataclass
class Run:
    site: Installation
    column: Column
    parts: Collection[str]
    litellm: Path | None
    say: Callable[[str], None]
    _copies: dict[str, Installation] = field(default_factory=dict)  # for the parts that have their own
    _pairs: list[Pair] = field(default_factory=list)

    def load(self) -> None:
        with self._timed("loading"):
            self._load_small()
            if _ON_FULL_DATA.intersection(self.parts):
                self._load_full()
                self._load_tenfold()

    def measure(self) -> None:
        column, site, copies = self.column, self.site, self._copies
        served = [name for name in _SERVED if name in self.parts]
        if served:
            with start.measured_serving(column, site):
                for name in served:
                    with self._timed(name):
                        _SERVED[name](column, site)
        for pair in self._pairs:
            with self._timed(f"growth of {pair.what}"):
                growth.measure(column, pair)
        for name in ("pages", "rules", "peer", "processes", "soak", "million"):
            if name in copies:
                with self._timed(name):
                    self._measure_apart(name, copies[name])

    def _measure_apart(self, name: str, site: Installation) -> None:
        if name == "peer":
            assert self.litellm is not None
            peer.measure(self.column, site, self.litellm)
        elif name == "million":
            growth.measure(self.column, Pair("memories", self.column.size(MEMORIES) * 10, self.site, site))
            memory.measure_recall(self.column, site, " among ten times the memories")
        else:
            {"pages": pages, "rules": rules, "processes": processes, "soak": soak}[name].measure(
                self.column, site
            )

    def _load_small(self) -> None:
        site = self.site
        site.ids = site.step("set_up")
        site.grow("rules", peer.RULES).grow("memories", self.column.size(FEW_MEMORIES))
        if "peer" in self.parts:
            self._copies["peer"] = site.copy()
        if "processes" in self.parts and site.is_postgres:
            self._copies["processes"] = site.copy()
        if "soak" in self.parts and not site.is_postgres:
            self._copies["soak"] = site.copy().grow("rules", self.column.size(RULES))

    def _load_full(self) -> None:
        """PostgreSQL's stated number of memories is the larger of its pair."""
        site, size = self.site, self.column.size
        site.grow("rules", size(RULES))
        with site.serving():  # for the turn that stored turns are copies of
            client = Client(site)
            client.begin()
            client.complete()
        site.grow("memories", size(MEMORIES)).grow("turns", size(TURNS))
        if site.is_postgres:
            if "growth" in self.parts:
                self._pairs.append(Pair("memories", size(MEMORIES), site.copy(), site))
            site.grow("memories", size(MEMORIES) * 10)
        if "rules" in self.parts:
            self._copies["rules"] = site

    def _load_tenfold(self) -> None:
        site, size = self.site, self.column.size
        if "growth" in self.parts:
            if not site.is_postgres:
                self._add_pair("memories", size(MEMORIES))
            self._add_pair("rules", size(RULES))
            self._add_pair("turns", size(TURNS))
        if "pages" in self.parts:
            large = self._pairs[-1].large if self._pairs else site.copy().grow("turns", size(TURNS) * 10)
            large.ids |= large.step("add_surroundings")
            self._copies["pages"] = large
        if "million" in self.parts and site.is_postgres:
            self._copies["million"] = site.copy().grow("memories", size(MEMORIES) * 100)

    def _add_pair(self, what: str, size: int) -> None:
        self._pairs.append(Pair(what, size, self.site, self.site.copy().grow(what, size * 10)))

    @contextmanager
    def _timed(self, what: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.say(f"{self.site.name}, {what}: {time.monotonic() - started:.0f} s")
