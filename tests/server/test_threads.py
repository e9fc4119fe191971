import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.request import urlopen

from cheroot.wsgi import Server

from naturali.server.threads import GrowingPool


def test_threads_start_as_requests_overlap_and_no_sooner():
    seen, together = set(), threading.Barrier(12, timeout=60)

    def application(environ, start_response):
        seen.add(threading.get_ident())
        if environ["PATH_INFO"] == "/together":
            together.wait()
        start_response("200 OK", [("Content-Length", "0")])
        return []

    server = Server(("127.0.0.1", 0), application)
    server.requests = GrowingPool(server, most=12)
    server.prepare()
    threading.Thread(target=server.serve, daemon=True).start()

    def status(path):
        with urlopen(f"http://127.0.0.1:{server.bind_addr[1]}/{path}", timeout=60) as response:
            return response.status

    try:
        assert {status("alone") for _ in range(40)} == {200}
        assert len(seen) < 12
        with ThreadPoolExecutor(24) as clients:
            assert set(clients.map(status, ["together"] * 24)) == {200}
        assert len(seen) == 12
    finally:
        server.stop()


@contextmanager
def serving(application, **options):
    server = Server(("127.0.0.1", 0), application, **options)
    server.requests = GrowingPool(server, most=2)
    server.prepare()
    threading.Thread(target=server.serve, daemon=True).start()
    try:
        yield server, HTTPConnection(*server.bind_addr, timeout=60)
    finally:
        server.stop()


def test_a_connection_is_kept_for_its_next_request():
    def application(environ, start_response):
        port = environ["REMOTE_PORT"].encode()
        start_response("200 OK", [("Content-Length", str(len(port)))])
        return [port]

    def port_of_request():
        client.request("GET", "/")
        return client.getresponse().read()

    with serving(application) as (_, client):
        assert len({port_of_request() for _ in range(5)}) == 1


def test_stopping_finishes_a_request_and_gives_up_on_the_rest_of_its_body():
    reading = threading.Event()

    def application(environ, start_response):
        reading.set()
        body = environ["wsgi.input"].read()
        start_response("200 OK", [("Content-Length", str(len(body)))])
        return [body]

    with serving(application, shutdown_timeout=0, timeout=600) as (server, client):
        client.request("POST", "/", b"half", {"Content-Length": "8"})
        assert reading.wait(60)
        server.stop()
        assert client.getresponse().read() == b"half"
