"""A model on loopback that streams one word, over and over."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

QUICK, SLOW = "quick", "slow"  # the slow model goes on until it is told to finish
TOKENS_PER_SECOND = 20
MAX_TOKENS = 300 * TOKENS_PER_SECOND


class Upstream(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = 0
        self.finish = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    server: Upstream
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        model = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["model"]
        self.server.calls += 1
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for _ in range(MAX_TOKENS if model == SLOW else 1):
            self._choice({"delta": {"content": "Thanks "}})
            if self.server.finish.wait(1 / TOKENS_PER_SECOND):
                break
        self._choice({"delta": {}, "finish_reason": "stop"})
        self._write("data: [DONE]\n\n")
        self._write("")

    def handle(self) -> None:
        with suppress(ConnectionError):  # the server under test is killed with its connections open
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Silent."""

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
