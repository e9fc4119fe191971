import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import httpx2
from django.core.management.base import BaseCommand, CommandError, CommandParser

from naturali.evaluation.enforcement import SETS, Comparison, ServerError, compare_set

_ROW = "{:<32}{:>7}{:>7}{:>10}  {}"


class Command(BaseCommand):
    help = "Play the τ-bench retail conversations through a running server, and compare with the oracles."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "folder", type=Path, help="holds conversations.jsonl, oracles.jsonl and tools.json"
        )
        parser.add_argument("--base-url", required=True, help="of the server, which gains two projects")
        parser.add_argument("--token", help="an account key; the default is NATURALI_TOKEN")
        parser.add_argument("--limit", type=int, help="conversations to play from each set")
        parser.add_argument(
            "--imported", action="store_true", help="import the conversations instead of playing them"
        )

    def handle(self, *args: Any, folder: Path, base_url: str, **options: Any) -> None:
        if not (token := options["token"] or os.environ.get("NATURALI_TOKEN")):
            raise CommandError("Give an account key with --token. `naturali bootstrap` prints one.")
        headers = {"Authorization": f"Bearer {token}"}
        agreed = []
        try:
            with httpx2.Client(base_url=base_url, headers=headers, timeout=120) as client:
                for name in SETS:
                    rows = compare_set(
                        client, folder, name, limit=options["limit"], imported=options["imported"]
                    )
                    agreed.append(self._report(name, rows))
        except (httpx2.HTTPError, httpx2.InvalidURL, ServerError) as error:
            raise CommandError(f"The server at {base_url} failed: {error}") from error
        except (OSError, ValueError, KeyError) as error:
            raise CommandError(f"The data in {folder} cannot be read: {error!r}") from error
        if not all(agreed):
            raise CommandError("Some verdicts differ from the oracles.")

    def _report(self, name: str, comparisons: Iterable[Comparison]) -> bool:
        rows = list(comparisons)
        self.stdout.write(_ROW.format(name, "oracle", "live", "backtest", "same messages"))
        for row in rows:
            live = "-" if row.live is None else row.live
            agrees = "yes" if row.agrees else "NO"
            self.stdout.write(_ROW.format(f"  {row.oracle}", row.expected, live, row.backtest, agrees))
        return all(row.agrees for row in rows)
