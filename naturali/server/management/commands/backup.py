from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from naturali.server.backup.manifest import key_file_of
from naturali.server.backup.writing import write_backup
from naturali.site import environment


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
        if environment.generates_secret_key():
            self.stdout.write(
                f"The key to your stored secrets is in {key_file_of(file)}. "
                "A restore needs it: keep it private, and apart from the backup."
            )
        else:
            self.stdout.write("It does not hold NATURALI_SECRET_KEY. Keep that too: stored secrets need it.")
