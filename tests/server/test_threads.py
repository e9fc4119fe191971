import threading
from concurrent.futures import ThreadPoolExecutor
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
