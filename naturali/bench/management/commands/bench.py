from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from naturali.bench.installation import Installation
from naturali.bench.report import Report
from naturali.bench.run import MILLION, PARTS, Run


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
        parser.add_argument("--only", nargs="+", choices=[*PARTS, MILLION], default=PARTS)

    def handle(self, *, postgres_url: str, scale: float, only: list[str], **options: Any) -> None:
        if not 0.01 <= scale <= 100:
            raise CommandError("--scale must be between 0.01 and 100.")
        if MILLION in only and not postgres_url:
            raise CommandError(f"The part “{MILLION}” needs --postgres-url.")
        urls = ["", postgres_url] if postgres_url else [""]
        self._measure([postgres_url] if only == [MILLION] else urls, scale, only)

    def _measure(self, urls: list[str], scale: float, parts: list[str]) -> None:
        with ExitStack() as stack:
            sites = [Installation(stack, url) for url in urls]
            report = Report([site.name for site in sites])
            runs = [Run(site, report, scale, parts) for site in sites]
            self.stderr.write("Loading data…", self.style.NOTICE)
            with ThreadPoolExecutor() as pool:
                loading = [pool.submit(work) for rest in pool.map(Run.prepare, runs) for work in rest]
            for work in loading:
                work.result()
            stack.callback(self._print, report)  # what was measured is printed even if a later part fails
            for site, run in zip(sites, runs, strict=True):
                self.stderr.write(f"Measuring {site.name}…", self.style.NOTICE)
                run.measure()

    def _print(self, report: Report) -> None:
        self.stdout.write("\n".join(report.lines()))
        self.stdout.flush()
