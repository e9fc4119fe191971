"""Failures that are the machine's, not the request's or the code's, in words that say what to do."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

from naturali.core.errors import ServiceError

DATABASE_OUTAGES = (OperationalError, InterfaceError)
_POSTGRES_DISK_FULL = "53100"


class StorageFull(ServiceError):
    status = 507
    default_code = "STORAGE_FULL"


class DatabaseUnavailable(ServiceError):
    status = 503
    default_code = "DATABASE_UNAVAILABLE"


def as_outage(error: BaseException | None) -> ServiceError | None:
    if error and _is_disk_full(error):
        return StorageFull(
            "The server's disk is full, so this could not be saved. Try again once space has been freed."
        )
    if isinstance(error, DATABASE_OUTAGES):
        return DatabaseUnavailable("The database is not available. Try again in a moment.")
    return None


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _is_disk_full(error: BaseException) -> bool:
    cause = error.__cause__  # Django wraps the driver's error
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorcode", None) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
    )
