from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

import naturali
from naturali.core import clock
from naturali.core.files import private_file, write_private_file
from naturali.server.backup.manifest import Manifest, fingerprint, key_file_of, member_name
from naturali.server.backup.tables import Table, dump_rows, tables_at
from naturali.server.schema import require_known_schema, require_tables, schema_lock
from naturali.site import environment


def write_backup(path: Path) -> Manifest:
    """A generated secret key goes in a file of its own, so that the backup alone opens no secret."""
    key_file = key_file_of(path)
    saves_key = environment.generates_secret_key()
    if path.exists():
        raise CommandError(f"{path} already exists. Choose another name.")
    if saves_key and key_file.exists() and key_file.read_bytes().strip() != settings.SECRET_KEY.encode():
        raise CommandError(f"{key_file} already exists, and holds another key. Choose another name.")
    with private_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        manifest = _fill(archive)
        if saves_key:
            write_private_file(key_file, settings.SECRET_KEY)
    return manifest


def _fill(archive: ZipFile) -> Manifest:
    with schema_lock():  # not for the whole backup, which would keep servers from starting
        loader = MigrationLoader(connection)
    require_tables()
    require_known_schema(loader)
    applied = sorted(loader.applied_migrations or ())
    with _snapshot():
        rows = {table._meta.db_table: _write_table(archive, table) for table in tables_at(loader, applied)}
    manifest = Manifest(
        version=naturali.__version__,
        created_at=clock.now().isoformat(timespec="seconds"),
        migrations=[list(key) for key in applied],
        rows=rows,
        key_fingerprint=fingerprint(settings.SECRET_KEY),
    )
    manifest.write(archive)
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the same moment, and no writer waits."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _write_table(archive: ZipFile, table: Table) -> int:
    count = 0
    with archive.open(member_name(table), "w", force_zip64=True) as member:
        for line in dump_rows(table):
            member.write(line)
            count += 1
    return count
