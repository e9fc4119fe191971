import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

import naturali
from naturali.core import clock
from naturali.site import environment
from naturali.site.backup.manifest import SECRET_KEY, Manifest, fingerprint, member_name
from naturali.site.backup.tables import Table, dump_rows, tables_at
from naturali.site.schema import require_known_schema, require_tables, schema_lock


def write_backup(path: Path) -> Manifest:
    """The file gets its name only when it is whole, and only its owner can read it."""
    if path.exists():
        raise CommandError(f"{path} already exists. Choose another name.")
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as partial:
        try:
            with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _fill(archive)
            partial.flush()
            os.fsync(partial.fileno())
            Path(partial.name).rename(path)
        finally:
            Path(partial.name).unlink(missing_ok=True)
    return manifest


def _fill(archive: ZipFile) -> Manifest:
    with schema_lock():  # not for the whole backup, which would keep servers from starting
        loader = MigrationLoader(connection)
    require_tables()
    require_known_schema(loader)
    applied = sorted(loader.applied_migrations or ())
    with _snapshot():
        rows = {table._meta.db_table: _write_table(archive, table) for table in tables_at(loader, applied)}
    if environment.generates_secret_key():
        archive.writestr(SECRET_KEY, settings.SECRET_KEY)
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
