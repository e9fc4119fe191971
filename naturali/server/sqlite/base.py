import threading

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_writers: dict[str, threading.Lock] = {}  # by the database's file


class DatabaseWrapper(base.DatabaseWrapper):
    """Left to SQLite, a transaction that finds another under way sleeps, for up to 100 ms a time, and tries again."""

    _held: "threading.Lock | None" = None

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        """`atomic` switches it off to begin, and on again once it has committed or rolled back."""
        if not autocommit:
            self.ensure_connection()
            self._take_turn()
        try:
            super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        finally:
            if autocommit or self.autocommit:  # it has ended, or could not begin
                self._give_way()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._give_way()

    def _take_turn(self) -> None:
        if self._held is None:
            writer = _writers.setdefault(str(self.settings_dict["NAME"]), threading.Lock())
            if not writer.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                raise OperationalError("database is locked")
            self._held = writer

    def _give_way(self) -> None:
        if self._held is not None:
            self._held.release()
            self._held = None
