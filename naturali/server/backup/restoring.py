"""The database is built as it was when the backup was made, filled, and then upgraded."""

from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from naturali.jobs.models import OutboxEntry
from naturali.server.backup.manifest import Manifest, fingerprint, made_by_newer, member_name
from naturali.server.backup.tables import MigrationKey, Table, load_rows, tables_at
from naturali.server.schema import migrate, schema_lock
from naturali.site import environment

KEY_INSIDE = "secret_key"  # where the first release put it


def restore_backup(archive: ZipFile, *, key_file: Path, forget_secrets: bool) -> Manifest:
    manifest = Manifest.read(archive)
    wanted = {(app, name) for app, name in manifest.migrations}
    with schema_lock():
        executor = MigrationExecutor(connection)
        if not wanted <= set(executor.loader.graph.nodes):
            raise made_by_newer(manifest.version)
        _require_empty(executor.loader, wanted)
        key = _key_to_adopt(archive, manifest, key_file, forget_secrets)
        _migrate_to(executor, wanted)
        with transaction.atomic():
            _load(archive, manifest, tables_at(executor.loader, wanted))
            if key:  # before the commit, so that the rows are never there without it
                environment.replace_secret_key(settings.NATURALI_DATA_DIR, key)
    migrate()
    return manifest


def _is_outbox(table: Table) -> bool:
    """A server that was started on an empty database leaves only its scheduled jobs there."""
    return table._meta.db_table == OutboxEntry._meta.db_table


def _require_empty(loader: MigrationLoader, wanted: set[MigrationKey]) -> None:
    applied = set(loader.applied_migrations or ())
    advice = "Restore into a new data folder or an empty database."
    if not applied <= wanted:
        raise CommandError(f"This database was set up by a newer Naturali than the backup's. {advice}")
    tables = tables_at(loader, applied) if applied else []
    if any(table._base_manager.exists() for table in tables if not _is_outbox(table)):
        raise CommandError(f"This database already holds data. {advice}")


def _key_to_adopt(archive: ZipFile, manifest: Manifest, key_file: Path, forget_secrets: bool) -> str:
    if manifest.key_fingerprint in map(fingerprint, [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]):
        return ""
    key, where = _saved_key(archive, key_file)
    fits = bool(key) and fingerprint(key) == manifest.key_fingerprint
    if fits and environment.generates_secret_key():
        return key
    if forget_secrets:
        return ""
    if fits:
        advice = f"It is in {where}: put it in NATURALI_SECRET_KEY or NATURALI_OLD_SECRET_KEYS"
    else:
        advice = f"It is not in {where}: name its file with --key-file, or put it in NATURALI_SECRET_KEY"
    raise CommandError(
        f"This backup's secrets were encrypted under another key. {advice}. "
        "Or pass --forget-secrets and enter them again."
    )


def _saved_key(archive: ZipFile, key_file: Path) -> tuple[str, str]:
    """The key that was saved with the backup, if any, and where it was looked for."""
    if KEY_INSIDE in archive.namelist():
        return archive.read(KEY_INSIDE).decode(), f"the backup's own file “{KEY_INSIDE}”"
    if not key_file.is_file():
        return "", str(key_file)
    return key_file.read_text(errors="replace").strip(), str(key_file)


def _migrate_to(executor: MigrationExecutor, wanted: set[MigrationKey]) -> None:
    whole_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [(step, backwards) for step, backwards in whole_plan if (step.app_label, step.name) in wanted]
    executor.migrate(sorted(wanted), plan)


def _load(archive: ZipFile, manifest: Manifest, tables: list[Table]) -> None:
    """In any order, because foreign keys are checked at the commit."""
    for table in tables:
        if _is_outbox(table):
            table._base_manager.all().delete()
        with archive.open(member_name(table)) as lines:
            if load_rows(table, lines) != manifest.rows[table._meta.db_table]:
                raise ValueError(f"{member_name(table)} has the wrong number of rows")
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")
