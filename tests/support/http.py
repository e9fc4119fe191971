"""Loopback servers that stand in for a chat model and for a team's own tools."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any


@dataclass
class Received:
    method: str
    path: str
    headers: Any
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Raw:
    """An exact HTTP answer. A list of `events` is sent as server-sent events; a callable among them is called.

    Bytes are sent as they are.
    """

    body: Any = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    events: Any = None


class Event(dict):
    """A server-sent event that is named after its `type`."""


class Server:
    """Records what it receives. `answer` is a JSON value, a `Raw`, or a function from `Received` to either."""

    def __init__(self, answer=None):
        self.answer = {"ok": True} if answer is None else answer
        self.received = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self._http.handle_error = lambda *args: None  # a client that hangs up is part of some tests
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def respond(self, request):
        self.received.append(request)
        return self.answer(request) if callable(self.answer) else self.answer

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        answer = self.server.owner.respond(Received(self.command, self.path, self.headers, body))
        raw = answer if isinstance(answer, Raw) else Raw(answer)
        self.send_response(raw.status)
        kind = "application/json" if raw.events is None else "text/event-stream"
        for name, value in {"Content-Type": kind, **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if raw.events is None:
            self.wfile.write(raw.body if isinstance(raw.body, bytes) else _text(raw.body).encode())
        for event in raw.events or []:
            if callable(event):
                event()
            else:
                self.wfile.write(event if isinstance(event, bytes) else _frame(event).encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _handle

    def log_message(self, *args):
        pass


def _frame(event):
    name = f"event: {event['type']}\n" if isinstance(event, Event) else ""
    return f"{name}data: {_text(event)}\n\n"


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


_call_numbers = count(1)


def call(name, arguments=None, id=None):
    """A tool call in OpenAI's format."""
    function = {"name": name, "arguments": _text({} if arguments is None else arguments)}
    return {"id": id or f"call_{next(_call_numbers)}", "type": "function", "function": function}


def calls(*tool_calls, content=None):
    """An assistant message with tool calls."""
    return {"role": "assistant", "content": content, "tool_calls": list(tool_calls)}


def failure(status=500, message="Something broke", **headers):
    """A provider's error. Its header asks for a retry without a long wait."""
    return Raw({"error": {"message": message}}, status, {"retry-after-ms": "1", **headers})


class ScriptedModel(Server):
    """An OpenAI-compatible server that gives the replies it was handed, in order, streamed if asked.

    A reply is text, an assistant message, a `Raw`, or a function from the request body to one of these.
    """

    USAGE = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}

    def __init__(self):
        super().__init__(self._reply)
        self.script = []
        self.otherwise = failure(400, "The scripted model has no reply left")

    def say(self, *replies):
        self.script += replies

    @property
    def requests(self):
        return [request.json for request in self.received if request.method == "POST"]

    def prompt(self, index=-1):
        """All the text of one request."""
        return "\n".join(_text(message.get("content") or "") for message in self.requests[index]["messages"])

    def _reply(self, request):
        if request.method == "GET":
            return {
                "object": "list",
                "data": [{"id": "scripted", "object": "model", "created": 0, "owned_by": ""}],
            }
        if not request.path.endswith("/chat/completions"):  # the least that the other routes answer
            return {"output": [], "content": []}
        reply = self.script.pop(0) if self.script else self.otherwise
        reply = reply(request.json) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        message = {"role": "assistant", "content": reply} if isinstance(reply, str) else reply
        finish = "tool_calls" if message.get("tool_calls") else "stop"
        envelope = {"id": "chatcmpl-1", "created": 1, "model": request.json["model"]}
        if request.json.get("stream"):
            return Raw(events=[*self._chunks(envelope, message, finish), "[DONE]"])
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return envelope | {"object": "chat.completion", "choices": [choice], "usage": self.USAGE}

    def _chunks(self, envelope, message, finish):
        deltas = [
            {"role": "assistant"},
            *({"content": part} for part in thirds(message.get("content") or "")),
        ]
        for index, each in enumerate(message.get("tool_calls", [])):
            function = each["function"]
            deltas.append({"tool_calls": [each | {"index": index, "function": function | {"arguments": ""}}]})
            for part in thirds(function["arguments"]):
                deltas.append({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
        envelope = envelope | {"object": "chat.completion.chunk"}
        for delta in deltas:
            yield envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield envelope | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
        yield envelope | {"choices": [], "usage": self.USAGE}


def thirds(text):
    size = len(text) // 3 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]
