"""Bringing the database up to date, one process at a time."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from naturali.core.outages import first_line

ADVISORY_LOCK = int.from_bytes(b"naturali")


def migrate() -> None:
    with schema_lock():
        executor = MigrationExecutor(connection)
        require_known_schema(executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def require_tables() -> None:
    if not connection.introspection.table_names():
        raise CommandError("This database is empty. Check NATURALI_DATA_DIR and DATABASE_URL.")


def require_known_schema(loader: MigrationLoader) -> None:
    if unknown := sorted(set(loader.applied_migrations or ()) - set(loader.disk_migrations or ())):
        name = ".".join(unknown[0])
        raise CommandError(f"A newer Naturali has upgraded this database ({name}). Install that version.")


def schema_lock() -> AbstractContextManager[Any]:
    if connection.vendor == "postgresql":
        return _advisory_lock()
    return FileLock(settings.NATURALI_DATA_DIR / "migrate.lock")


@contextmanager
def _advisory_lock() -> Iterator[None]:
    """Outside the pool, which would hide why it cannot connect. The lock ends with the connection."""
    parameters: dict[str, Any] = connection.get_connection_params() | {"autocommit": True}
    try:
        direct = psycopg.connect(**parameters)
    except psycopg.Error as error:
        raise CommandError(f"Cannot reach the database in DATABASE_URL: {first_line(error)}") from None
    with direct:
        direct.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        _enable_pgvector(direct)
        yield


def _enable_pgvector(direct: psycopg.Connection[Any]) -> None:
    try:
        direct.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error as error:
        raise CommandError(
            f"The database needs pgvector ({first_line(error)}). "
            "Install it, then run “CREATE EXTENSION vector” there as a superuser."
        ) from None
