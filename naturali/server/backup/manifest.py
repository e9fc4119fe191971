"""What a backup says about itself."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self
from zipfile import ZipFile

from django.core.management import CommandError
from django.utils.crypto import salted_hmac

from naturali.server.backup.tables import Table

FORMAT = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    version: str
    created_at: str
    migrations: list[list[str]]
    rows: dict[str, int]  # by table
    key_fingerprint: str
    format: int = FORMAT

    def write(self, archive: ZipFile) -> None:
        archive.writestr(MANIFEST, json.dumps(asdict(self), indent=2))

    @classmethod
    def read(cls, archive: ZipFile) -> Self:
        fields = json.loads(archive.read(MANIFEST))
        if fields["format"] > FORMAT:
            raise made_by_newer(fields["version"])
        return cls(**fields)


def made_by_newer(version: str) -> CommandError:
    return CommandError(f"A newer Naturali ({version}) made this backup. Install that version to restore it.")


def fingerprint(secret_key: str) -> str:
    return salted_hmac("naturali.backup", "", secret_key, algorithm="sha256").hexdigest()[:16]


def key_file_of(backup: Path) -> Path:
    return backup.with_name(f"{backup.name}.key")


def member_name(table: Table) -> str:
    return f"tables/{table._meta.db_table}.ndjson"
