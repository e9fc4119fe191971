from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from naturali.embeddings import EmbedderUnavailable
from naturali.site.bench.rule_speed import measure_rules


class Command(BaseCommand):
    help = (
        "Time rule matching and backtests. It holds a write transaction, so use a spare, migrated database."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--rules", type=int, default=1000)
        parser.add_argument("--turns", type=int, default=10_000)

    def handle(self, *args: Any, rules: int, turns: int, **options: Any) -> None:
        if min(rules, turns) < 1:
            raise CommandError("--rules and --turns must be at least 1.")
        try:
            for line in measure_rules(rules, turns):
                self.stdout.write(line)
        except EmbedderUnavailable as error:
            raise CommandError(str(error)) from error
