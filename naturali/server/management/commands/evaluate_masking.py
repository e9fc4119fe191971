from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from naturali.evaluation.masking import scan_file
from naturali.masking.kinds import KINDS, default_kinds


class Command(BaseCommand):
    help = "Count what masking finds in JSON or JSON Lines files, and time it."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", type=Path, nargs="+")
        parser.add_argument("--kinds", nargs="+", choices=KINDS, default=default_kinds())
        parser.add_argument("--show", action="store_true", help="also print each stand-in, in its place")

    def handle(self, *args: Any, files: list[Path], kinds: list[str], show: bool, **options: Any) -> None:
        for file in files:
            try:
                scan = scan_file(file, kinds)
            except (OSError, ValueError) as error:
                raise CommandError(f"{file} cannot be read: {error}") from error
            counts = Counter(label for label, _ in scan.found)
            found = ", ".join(f"{label} {count}" for label, count in counts.most_common()) or "nothing"
            self.stdout.write(f"{file}: {found}, in {scan.seconds * 1000:.0f} ms")
            for _, place in scan.found if show else ():
                self.stdout.write(f"  {place}")
