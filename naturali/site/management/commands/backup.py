from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from naturali.site import environment
from naturali.site.backup.writing import write_backup


class Command(BaseCommand):
    help = "Save the whole installation to one zip file. Safe while Naturali is running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            manifest = write_backup(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(f"Saved {sum(manifest.rows.values()):,} rows to {file}.")
        self.stdout.write(
            "It holds the key to your stored secrets, so keep it private."
            if environment.generates_secret_key()
            else "It does not hold NATURALI_SECRET_KEY. Keep that too: stored secrets need it."
        )
