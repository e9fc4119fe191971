"""HTTP as the benchmark sends it. `http.client` adds the least of its own."""

import json
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPResponse
from itertools import count
from typing import Any

from django.core.management import CommandError

numbers = count(1_000_000)  # one for each message, so that none is sent twice


def connect(port: int) -> HTTPConnection:
    return HTTPConnection("127.0.0.1", port, timeout=600)


def send(connection: HTTPConnection, path: str, body: Any, headers: dict[str, str]) -> HTTPResponse:
    """A POST of JSON, which may be encoded already, or without a body a GET."""
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    connection.request("POST" if body else "GET", path, body, headers | {"Content-Type": "application/json"})
    response = connection.getresponse()
    if response.status >= 300:
        raise CommandError(
            f"{path} answered {response.status}: {response.read()[:500].decode(errors='replace')}"
        )
    return response


def tokens(response: HTTPResponse) -> Iterator[bytes]:
    return (line for line in response if b'"content"' in line)


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise CommandError(otherwise)
