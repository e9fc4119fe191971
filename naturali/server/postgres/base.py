from time import monotonic
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db.backends.postgresql import base

from naturali.server.disk import notice_full_disk

TRUST_SECONDS = 1  # a server that vanished without a word is not back sooner

_checked_at: WeakKeyDictionary[psycopg.Connection[Any], float] = WeakKeyDictionary()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(notice_full_disk)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """One dead connection means that the others are dead too.

        The pool's own check finds them one by one, sleeping ever longer, until requests time out.
        """
        connection = super().get_new_connection(conn_params)
        if (pool := self.pool) is None:
            return connection
        try:
            if monotonic() - _checked_at.get(connection, 0) < TRUST_SECONDS:
                _notice_closing(connection)
            else:
                pool.check_connection(connection)
                _checked_at[connection] = monotonic()
        except psycopg.Error:
            pool.putconn(connection)
            pool.check()
            return super().get_new_connection(conn_params)
        return connection


def _notice_closing(connection: psycopg.Connection[Any]) -> None:
    """Raises if the server has closed it, at the cost of no round trip."""
    connection.pgconn.consume_input()  # its last words
    connection.pgconn.consume_input()  # and the end
