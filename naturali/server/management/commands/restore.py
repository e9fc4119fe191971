import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DataError, IntegrityError

from approvals.models import Approval, Origin, Status
from naturali.core.outages import first_line
from naturali.server import serving
from naturali.server.backup.manifest import key_file_of
from naturali.server.backup.restoring import restore_backup


class Command(BaseCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a file that `naturali backup` made."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--key-file", type=Path, help="the backup's secret key; FILE.key by default")
        parser.add_argument(
            "--forget-secrets",
            action="store_true",
            help="go on without the backup's secret key; stored secrets must be entered again",
        )

    def handle(self, *, file: Path, key_file: Path | None, forget_secrets: bool, **options: Any) -> None:
        key_file = key_file or key_file_of(file)
        try:
            with serving.sole_server(), ZipFile(file) as archive:
                manifest = restore_backup(archive, key_file=key_file, forget_secrets=forget_secrets)
        except OSError as error:
            raise CommandError(f"Cannot restore {file}: {error.strerror}.") from None
        except (BadZipFile, zlib.error, KeyError, ValueError) as error:
            raise CommandError(f"{file} is damaged, or is not a Naturali backup: {error}") from None
        except (DataError, IntegrityError) as error:
            raise CommandError(f"The database refused a row of {file}: {first_line(error)}") from None
        self.stdout.write(f"Restored {sum(manifest.rows.values()):,} rows, as of {manifest.created_at}.")
        if waiting := _count_waiting_calls():
            self.stdout.write(
                f"Calls that were waiting then: {waiting:,}. If Naturali ran on after the backup, some may have "
                "run since. Cancel those in the approvals queue before you let agents connect."
            )


def _count_waiting_calls() -> int:
    undecided_or_unspent = Approval.objects.filter(status__in=[Status.PENDING, Status.APPROVED], outcome="")
    return undecided_or_unspent.filter(released_at=None).exclude(origin=Origin.RULE_PROPOSAL).count()
