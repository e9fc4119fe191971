"""Clients of chat completions, which send our gateway and the peer the same requests."""

import json
import time
from http.client import HTTPResponse
from typing import Any, NamedTuple

from naturali.bench import coding, texts
from naturali.bench.upstream import CODER, LONG, LONG_TOKENS, QUICK, WORD
from naturali.bench.wire import connect, expect, numbers, send


class Endpoint(NamedTuple):
    port: int
    path: str
    key: str


class Chat:
    """One kept-alive connection."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._connection = endpoint, connect(endpoint.port)

    def send(self, body: Any) -> HTTPResponse:
        headers = {"Authorization": f"Bearer {self._endpoint.key}"}
        return send(self._connection, self._endpoint.path, body, headers)

    def ask(self) -> None:
        answer = json.load(self.send(_question(QUICK)))
        expect(answer["choices"][0]["message"]["content"] == texts.REPLY, "The reply did not come through.")

    def stream(self) -> None:
        events = self.send(_question(LONG) | {"stream": True}).read()
        expect(events.count(WORD.strip().encode()) == LONG_TOKENS, "The stream did not come through whole.")


class CodingAgent:
    """In each step it sends its whole conversation, gets a tool call, and adds the call and its result."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._chat, self._messages = Chat(endpoint), coding.conversation()

    def step_ms(self) -> float:
        body = json.dumps({"model": CODER, "messages": self._messages, "tools": coding.TOOLS}).encode()
        started = time.perf_counter()
        answer = self._chat.send(body).read()
        elapsed = time.perf_counter() - started
        calls = json.loads(answer)["choices"][0]["message"].get("tool_calls")
        expect(calls, "The tool call did not come through.")
        self._messages += coding.exchange(calls[0], next(numbers))
        return elapsed * 1000


def _question(model: str) -> dict[str, Any]:
    number = next(numbers)
    messages = [{"role": "user", "content": texts.question(number)}]
    return {"model": model, "user": texts.end_user(number), "messages": messages, "tools": texts.TOOLS}
