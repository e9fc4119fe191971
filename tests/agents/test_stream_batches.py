"""A provider that streams as hosted ones do: in HTTP's chunks, on a connection that is kept, over TLS or not."""

import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from naturali.agents import batches, chat
from naturali.agents.dialects import COMPLETIONS
from naturali.agents.models import Provider
from naturali.core import outbound
from tests.support.certificates import make_certificate

HEAD = b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nNEL: {"max_age": 1}\r\n\r\n'


def chunk(text):
    return f"{len(text):x}\r\n{text}\r\n".encode()


def event(number):
    return chunk(f"data: {json.dumps({'number': number})}\n\n")


def read_request(connection):
    while not connection.recv(100_000).endswith(b"}"):
        pass
    connection.sendall(HEAD + event(0))
    return connection


@pytest.fixture(params=["http", "https"])
def begin(request, db, tmp_path, monkeypatch):
    """Opens a stream and reads its first event. Returns it, and the provider's side of the connection."""
    certificate, key = make_certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setattr(outbound, "_tls", lambda: ssl.create_default_context(cafile=certificate))
    client = outbound.http_client.__wrapped__()
    monkeypatch.setattr(chat, "http_client", lambda: client)

    def accept():
        connection, _ = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return tls.wrap_socket(connection, server_side=True) if request.param == "https" else connection

    def begin(kept=None):
        answering = pool.submit(lambda: read_request(kept or accept()))
        provider = Provider(
            name="Hosted", base_url=f"{request.param}://localhost:{listener.getsockname()[1]}"
        )
        stream = chat.stream(chat.Line(provider, timeout_seconds=20, retries=0), COMPLETIONS, "/", {})
        assert numbers_in(stream) == [0]
        return stream, answering.result()

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool, client:
        yield begin


def numbers_in(stream):
    events, _ = next(stream)
    return [each["number"] for each in events]


def test_on_a_busy_server_all_that_has_arrived_is_one_batch_and_no_event_waits_for_the_next(
    begin, monkeypatch
):
    monkeypatch.setattr(batches, "MANY_STREAMS", 1)
    monkeypatch.setattr(batches, "PROMPT_READS", 1)
    stream, provider = begin()
    with closing(stream), provider:
        for number in range(1, 4):
            provider.sendall(event(number))
        assert numbers_in(stream) == [1, 2, 3]

        provider.sendall(event(4) + event(5)[:15])
        assert numbers_in(stream) == [4]

        provider.sendall(event(5)[15:] + chunk('data: {"number": 6}') + chunk("\n\n"))
        assert (numbers_in(stream), numbers_in(stream)) == ([5], [6])


def test_the_connection_of_a_finished_stream_is_used_again(begin):
    stream, provider = begin()
    with provider:
        provider.sendall(chunk("data: [DONE]\n\n") + chunk(""))
        assert list(stream) == []

        again, same = begin(provider)

        assert same is provider
        again.close()
