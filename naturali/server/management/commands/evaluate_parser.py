from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from naturali.evaluation.parser import score_parser


class Command(BaseCommand):
    help = "Measure how often the parser splits a guideline into its condition and action."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="the folder that holds parlant_guidelines.jsonl")
        parser.add_argument("--misses", action="store_true", help="also print the sentences that were missed")

    def handle(self, *args: Any, folder: Path, misses: bool, **options: Any) -> None:
        try:
            scores = list(score_parser(folder))
        except (OSError, ValueError, KeyError) as error:
            raise CommandError(f"The guidelines in {folder} cannot be read: {error!r}") from error
        for score in scores:
            split = score.total - len(score.misses)
            share = f" ({split / score.total:.0%})" if score.total else ""
            self.stdout.write(f"{score.form}: {split} of {score.total}{share}")
            if misses:
                for text in score.misses:
                    self.stdout.write(f"  {text}")
