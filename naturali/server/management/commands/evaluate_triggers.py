from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from naturali.embeddings import EmbedderUnavailable, get_embedder
from naturali.evaluation.triggers import TriggerSet, find_sets

EXAMPLES = 5


class Command(BaseCommand):
    help = "Measure semantic triggers on labelled messages, with the trigger alone and with five examples."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="holds sets with a rules.jsonl and a messages.jsonl")
        parser.add_argument("--broad", default="a transfer", help="the topic of the broad rule")

    def handle(self, *args: Any, folder: Path, broad: str, **options: Any) -> None:
        if not (sets := find_sets(folder)):
            raise CommandError(f"No folder in {folder} has both a rules.jsonl and a messages.jsonl.")
        for path in sets:
            try:
                self._report(TriggerSet(path, get_embedder()), broad)
            except EmbedderUnavailable as error:
                raise CommandError(str(error)) from error
            except (OSError, ValueError, KeyError) as error:
                raise CommandError(f"The set in {path} cannot be read: {error!r}") from error

    def _report(self, data: TriggerSet, broad: str) -> None:
        alone = data.measure(examples=0, broad_topic=broad)
        taught = data.measure(examples=EXAMPLES, broad_topic=broad)
        self.stdout.write(f"{data.name:<50}{'trigger':>9}{'+examples':>11}")
        for name, value in alone.items():
            if value is not None:
                self.stdout.write(f"  {name:<48}{value:>9.3f}{taught[name]:>11.3f}")
