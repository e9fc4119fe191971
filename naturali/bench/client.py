"""The requests that are timed. `http.client` adds the least of its own."""

import json
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection, HTTPResponse
from itertools import count
from typing import Any

from django.core.management import CommandError

from naturali.bench import texts
from naturali.bench.installation import Installation

_numbers = count(1_000_000)


def send(connection: HTTPConnection, path: str, body: Any, headers: dict[str, str]) -> HTTPResponse:
    """A POST, or without a body a GET."""
    content = None if body is None else json.dumps(body).encode()
    connection.request(
        "POST" if content else "GET", path, content, headers | {"Content-Type": "application/json"}
    )
    response = connection.getresponse()
    if response.status >= 300:
        raise CommandError(
            f"{path} answered {response.status}: {response.read()[:500].decode(errors='replace')}"
        )
    return response


def tokens(response: HTTPResponse) -> Iterator[bytes]:
    return (line for line in response if b'"content"' in line)


def time_ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


class Client:
    """One kept-alive connection, playing an agent or a person."""

    def __init__(self, site: Installation) -> None:
        self._site = site
        self._connection = HTTPConnection("127.0.0.1", site.port, timeout=600)
        self._api = f"/v1/projects/{site.ids['project']}/"
        self._key = {"Authorization": f"Bearer {site.ids['token']}"}
        self._turn = self._order = ""

    def post(self, path: str, body: Any) -> Any:
        return json.load(send(self._connection, self._api + path, body, self._key))

    def page(self, path: str) -> None:
        ids = self._site.ids
        address = f"/p/{ids['project']}/{path.format(**ids)}"
        send(self._connection, address, None, {"Cookie": ids["cookie"]}).read()

    def floor(self, write: Callable[[int], str] = texts.question) -> None:
        body = {"text": write(next(_numbers)), "partition": self._site.partition}
        _expect(json.load(send(self._connection, "/floor", body, {}))["found"], "The floor found nothing.")

    def begin(self, write: Callable[[int], str] = texts.question) -> None:
        number = next(_numbers)
        messages = [{"role": "user", "content": write(number)}]
        body = {"agent_id": self._site.ids["agent"], "end_user": texts.end_user(number), "tools": texts.TOOLS}
        turn = self.post("turns", body | {"messages": messages})
        _expect(turn["memories"] and turn["firings"], "A turn recalled nothing, or fired no rule.")
        self._turn, self._order = f"turns/{turn['id']}", str(number)

    def look_up(self) -> None:
        self._gate("lookup_order", {"order_id": self._order})
        self.post(f"{self._turn}/tool-results", {"tool_call_id": "lookup_order", "output": "delivered"})

    def refund(self) -> None:
        """A rule checks this call against the look-up before it."""
        answer = self._gate("issue_refund", {"order_id": self._order, "amount": 20})
        _expect(answer["decision"] == "allow" and answer["firings"], "The refund was not judged and allowed.")

    def complete(self) -> None:
        self.post(f"{self._turn}/complete", {"messages": [{"role": "assistant", "content": texts.REPLY}]})

    def search(self) -> None:
        number = next(_numbers)
        body = {"query": texts.question(number), "end_user": texts.end_user(number)}
        _expect(self.post("knowledge/search", body)["results"], "A search found nothing.")

    def write(self) -> None:
        self.post(
            "memories", {"memory_store_id": self._site.ids["store"], "content": texts.fact(next(_numbers))}
        )

    def stream(self, agent_id: str, model: str) -> Iterator[bytes]:
        number = next(_numbers)
        messages = [{"role": "user", "content": texts.question(number)}]
        body = {"model": model, "stream": True, "user": texts.end_user(number), "messages": messages}
        path = f"{self._api}agents/{agent_id}/openai/chat/completions"
        return tokens(send(self._connection, path, body, self._key))

    def _gate(self, name: str, arguments: dict[str, Any]) -> Any:
        return self.post(f"{self._turn}/tool-calls", {"id": name, "name": name, "arguments": arguments})


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise CommandError(otherwise)
