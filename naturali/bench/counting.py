"""Counting a request's SQL statements, for a client that asks."""

from collections.abc import Callable
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponseBase

HEADER = "Bench-Statements"

View = Callable[[HttpRequest], HttpResponseBase]


def count_statements(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "HTTP_BENCH_STATEMENTS" not in request.META:
            return get_response(request)
        statements = []

        def note(execute: Callable[..., Any], statement: str, *rest: Any) -> Any:
            # Django sends SQLite's BEGIN through a cursor, but not PostgreSQL's, nor a COMMIT.
            if not statement.startswith("BEGIN"):
                statements.append(statement)
            return execute(statement, *rest)

        with connection.execute_wrapper(note):
            response = get_response(request)
        response[HEADER] = len(statements)
        return response

    return middleware
