from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from naturali.bench.installation import Installation
from naturali.bench.parts.base import Column
from naturali.bench.report import Report
from naturali.bench.run import LONG_PARTS, PARTS, Run

_POSTGRES_PARTS = {"processes", "million"}


class Command(BaseCommand):
    help = "Measure throwaway servers over HTTP, and print the table of docs/performance.md."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--postgres-url",
            default="",
            help="a superuser's URL; a database is created there and dropped. Without it only SQLite runs",
        )
        parser.add_argument("--scale", type=float, default=1, help="multiplies every size, such as 0.1")
        parser.add_argument("--only", nargs="+", choices=[*PARTS, *LONG_PARTS], default=[])
        parser.add_argument("--litellm", type=Path, help="LiteLLM's program. Without it the peer is left out")

    def handle(
        self, *, postgres_url: str, scale: float, only: list[str], litellm: Path | None, **options: Any
    ) -> None:
        if not 0.01 <= scale <= 100:
            raise CommandError("--scale must be between 0.01 and 100.")
        if not postgres_url and _POSTGRES_PARTS.intersection(only):
            raise CommandError("The parts “processes” and “million” need --postgres-url.")
        if "peer" in only and not litellm:
            raise CommandError("The part “peer” needs --litellm.")
        if litellm and not litellm.is_file():
            raise CommandError(f"There is no program at {litellm}. `make bench` installs LiteLLM.")
        parts = only or [part for part in PARTS if litellm or part != "peer"]
        urls = [] if _POSTGRES_PARTS.issuperset(parts) else [""]
        if postgres_url:
            urls.append(postgres_url)
        self._measure(urls, scale, parts, litellm)

    def _measure(self, urls: list[str], scale: float, parts: list[str], litellm: Path | None) -> None:
        with ExitStack() as stack:
            sites = [Installation(stack, url) for url in urls]
            report = Report([site.name for site in sites])
            runs = [Run(site, Column(report, site.name, scale), parts, litellm, self._say) for site in sites]
            self._say("Loading data…")
            with ThreadPoolExecutor() as pool:
                list(pool.map(Run.load, runs))
            stack.callback(self._print, report)  # what was measured is printed even if a later part fails
            for run in runs:
                run.measure()

    def _say(self, text: str) -> None:
        self.stderr.write(text, self.style.NOTICE)

    def _print(self, report: Report) -> None:
        self.stdout.write("\n".join(report.lines()))
        self.stdout.flush()
