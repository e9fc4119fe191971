"""The web server, over real sockets, with a small application."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection

import pytest

from naturali.server import connections
from naturali.server.web import WebServer, open_port
from tests.support.server import eventually


@contextmanager
def serving(answer, *, threads=1, drain_seconds=5):
    def application(environ, start_response):
        try:
            status, body = "200 OK", answer(environ)
        except OSError as error:
            status, body = "408 Request Timeout", type(error).__name__.encode()
        start_response(status, [])
        return [body] if isinstance(body, bytes) else body

    server = WebServer(open_port("127.0.0.1", 0), application, threads=threads, drain_seconds=drain_seconds)
    server.expiration_interval = 0.02  # how long stopping takes
    server.prepare()
    threading.Thread(target=server.serve, daemon=True).start()
    try:
        yield server
    finally:
        server.stop()


def echo(environ):
    return environ["wsgi.input"].read()


def connect(server):
    return HTTPConnection(*server.bind_addr, timeout=20)


def ask(client, path="/", body=None):
    client.request("POST", path, body)
    return client.getresponse().read()


def raw_client(server, first_bytes=b""):
    client = socket.create_connection(server.bind_addr, timeout=20)
    client.sendall(first_bytes)
    return client


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_SECONDS", 0.3)


def test_threads_start_as_requests_overlap_and_the_last_one_used_is_used_again():
    together = threading.Barrier(12, timeout=60)

    def name_thread(environ):
        if environ["PATH_INFO"] == "/together":
            together.wait()
        return str(threading.get_ident()).encode()

    with serving(name_thread, threads=12) as server, ThreadPoolExecutor(24) as clients:
        client = connect(server)
        assert len({ask(client) for _ in range(40)}) == 1
        assert len(set(clients.map(lambda _: ask(connect(server), "/together"), range(24)))) == 12
        eventually(server.requests.is_idle)
        assert len({ask(client) for _ in range(40)}) == 1


def test_a_connection_is_kept_for_its_next_request():
    with serving(lambda environ: environ["REMOTE_PORT"].encode()) as server:
        client = connect(server)
        assert len({ask(client) for _ in range(5)}) == 1


def test_requests_that_were_sent_together_are_all_answered():
    first = b"POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\none"
    second = b"POST / HTTP/1.1\r\nContent-Length: 3\r\nConnection: close\r\n\r\ntwo"
    with serving(echo) as server, raw_client(server, first + second) as client:
        replies = client.makefile("rb").read()
    assert replies.index(b"one") < replies.index(b"two")


def test_the_reply_to_head_has_no_body():
    with (
        serving(lambda environ: b"Hello") as server,
        raw_client(server, b"HEAD / HTTP/1.1\r\nConnection: close\r\n\r\n") as client,
    ):
        head, _, body = client.makefile("rb").read().partition(b"\r\n\r\n")
    assert (head[:12], body) == (b"HTTP/1.1 200", b"")


def test_a_body_larger_than_the_systems_buffers_goes_both_ways():
    body = bytes(range(256)) * 80_000
    with serving(echo) as server:
        assert ask(connect(server), body=body) == body


def test_clients_that_connect_and_say_nothing_hold_no_thread():
    with serving(echo) as server, ExitStack() as silent:
        for _ in range(5):
            silent.enter_context(raw_client(server))
        assert ask(connect(server), body=b"Hello") == b"Hello"


@pytest.mark.parametrize(
    "start", [b"POST / HTTP/1.1\r\nX-Slow: ", b"POST / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n"]
)
def test_a_client_that_sends_a_byte_now_and_then_loses_its_thread(impatient, start):
    def trickle():
        with suppress(OSError):
            while True:
                time.sleep(0.05)
                slow.send(b"x")

    with serving(echo) as server, raw_client(server, start) as slow:
        threading.Thread(target=trickle, daemon=True).start()
        assert slow.recv(12) == b"HTTP/1.1 408"
        assert ask(connect(server), body=b"Hello") == b"Hello"


def test_a_steady_upload_may_take_longer_than_a_pause_may(monkeypatch):
    clock = iter(range(0, 10**6, 10))  # each wait seems to take ten seconds
    monkeypatch.setattr(connections, "monotonic", lambda: next(clock))
    piece = b"x" * (30 * connections.SLOWEST_BYTES_A_SECOND)
    head = b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (10 * len(piece))
    with serving(lambda environ: b"%d" % len(echo(environ))) as server, raw_client(server, head) as client:
        for _ in range(10):
            time.sleep(0.02)
            client.sendall(piece)
        assert client.recv(12) == b"HTTP/1.1 200"


def test_a_client_that_does_not_read_loses_its_thread(impatient):
    closed = threading.Event()

    def endless():
        try:
            while True:
                yield b"x" * 65536
        finally:
            closed.set()

    with serving(lambda environ: endless()) as server, raw_client(server, b"GET / HTTP/1.1\r\n\r\n"):
        assert closed.wait(20)
        eventually(server.requests.is_idle)


def test_stopping_gives_up_on_the_rest_of_a_body():
    with serving(echo, drain_seconds=0) as server:
        client = connect(server)
        client.request("POST", "/", b"half", {"Content-Length": "8"})
        eventually(lambda: not server.requests.is_idle())
        server.stop()
        assert client.getresponse().read() == b"ConnectionResetError"


def test_stopping_does_not_wait_for_a_request_that_hangs():
    over = threading.Event()
    with serving(lambda environ: over.wait() and b"", drain_seconds=0) as server:
        client = connect(server)
        client.request("GET", "/")
        eventually(lambda: not server.requests.is_idle())
        server.stop()
        assert not server.requests.is_idle()
        over.set()
