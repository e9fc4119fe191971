"""Whether the database has room to write."""

import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connection, transaction

from naturali.core.outages import StorageFull, as_outage

LEAST_FREE_BYTES = 8 * 2**20

_ran_out = threading.Event()


def has_space() -> bool:
    if connection.vendor == "sqlite":
        folder = Path(connection.settings_dict["NAME"]).parent
        return shutil.disk_usage(folder).free >= LEAST_FREE_BYTES
    # PostgreSQL does not tell of its disk. It counts as full from a write that fails until a trial succeeds.
    if _ran_out.is_set() and _can_write():
        _ran_out.clear()
    return not _ran_out.is_set()


def notice_full_disk(execute: Callable[..., Any], *statement: Any) -> Any:
    """Wraps each statement on PostgreSQL."""
    try:
        return execute(*statement)
    except DatabaseError as error:
        if isinstance(as_outage(error), StorageFull):
            _ran_out.set()
        raise


def _can_write() -> bool:
    """Into a new table, as a write to an old one may fit in the pages that it has."""
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(
                "CREATE UNLOGGED TABLE naturali_space_trial AS SELECT repeat('x', 1000) FROM generate_series(1, %s)",
                [LEAST_FREE_BYTES // 1000],
            )
            transaction.set_rollback(True)
    except DatabaseError as error:
        return not isinstance(as_outage(error), StorageFull)
    return True
