"""Getting erased text out of SQLite's files.

The write-ahead log keeps earlier versions of pages. And even with `secure_delete`, a page can keep a stale copy of a
row that was moved to another. Only rewriting the file removes those, and writers wait while that is done.
"""

from datetime import timedelta

from django.db import OperationalError, connection, transaction
from django.utils.timezone import localtime

from naturali.core import clock
from naturali.jobs.outbox import enqueue

QUICK_UP_TO_BYTES = 100 * 2**20  # a larger file is rewritten at night
NIGHT_HOUR = 3
READER_WAIT_MS = 2000  # writers wait that long too


def clean_files_after_commit() -> None:
    """For the transaction that erases. The job makes sure, should this process die or a backup be running."""
    if connection.vendor != "sqlite":
        return
    if _pragma("page_count") * _pragma("page_size") <= QUICK_UP_TO_BYTES:
        enqueue("site.clean_files", key="all", delay=timedelta(minutes=1))
        transaction.on_commit(_rewrite, robust=True)
    else:
        enqueue("site.clean_files", key="all", delay=_time_until_night())
        transaction.on_commit(_empty_log, robust=True)


def clean_files() -> None:
    can_rewrite = connection.vendor == "sqlite" and not connection.in_atomic_block
    if can_rewrite and not _rewrite():
        raise OperationalError("A long read keeps erased text in the write-ahead log.")


def _rewrite() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
    return _empty_log()


def _empty_log() -> bool:
    """False if a reader still needs it."""
    usual_wait = _pragma("busy_timeout")
    _pragma(f"busy_timeout = {READER_WAIT_MS}")
    try:
        return not _pragma("wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(f"busy_timeout = {usual_wait}")


def _pragma(statement: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {statement}")
        return int(cursor.fetchone()[0])


def _time_until_night() -> timedelta:
    now = localtime(clock.now())
    return (now.replace(hour=NIGHT_HOUR, minute=0) - now) % timedelta(days=1)
