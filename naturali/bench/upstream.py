"""A model on loopback that answers at once, or streams numbered words."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from naturali.bench import coding, texts

# The slow model goes on until it is told to finish, the long one never pauses, and the coder calls a tool.
MODELS = QUICK, SLOW, LONG, CODER = "quick", "slow", "long", "coder"
WORD, LONG_TOKENS = "Thanks ", 200
TOKENS_PER_SECOND = 20
MAX_TOKENS = 300 * TOKENS_PER_SECOND


class Upstream(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = 0
        self.finish = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    server: Upstream
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls += 1
        self.send_response(200)
        if request.get("stream"):
            self._stream(request["model"])
        else:
            self._answer(request["model"])

    def handle(self) -> None:
        with suppress(ConnectionError):  # the server under test is killed with its connections open
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Silent."""

    def _answer(self, model: str) -> None:
        message: dict[str, Any] = {"role": "assistant", "content": texts.REPLY}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        if model == CODER:
            message.update(content=None, tool_calls=[coding.call(f"call_{self.server.calls}")])
            choice["finish_reason"] = "tool_calls"
        usage = {"prompt_tokens": 20, "completion_tokens": 20, "total_tokens": 40}
        answer = {"id": "1", "object": "chat.completion", "created": 1, "model": model}
        content = json.dumps(answer | {"choices": [choice], "usage": usage}).encode()
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def _stream(self, model: str) -> None:
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for number in range({SLOW: MAX_TOKENS, LONG: LONG_TOKENS}.get(model, 1)):
            word = f"{WORD}{number} "  # LiteLLM ends a stream that repeats itself
            self._choice({"delta": {"content": word}})
            if model != LONG and self.server.finish.wait(1 / TOKENS_PER_SECOND):
                break
        self._choice({"delta": {}, "finish_reason": "stop"})
        self._write("data: [DONE]\n\n")
        self._write("")

    def _choice(self, choice: dict[str, Any]) -> None:
        chunk = {
            "id": "1",
            "object": "chat.completion.chunk",
            "model": "m",
            "choices": [{"index": 0, **choice}],
        }
        self._write(f"data: {json.dumps(chunk)}\n\n")

    def _write(self, text: str) -> None:
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())


@contextmanager
def upstream() -> Iterator[Upstream]:
    with Upstream() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.finish.set()
            server.shutdown()
