"""A provider that hangs, on the running server."""

import json
import socket
from contextlib import closing

import pytest

from tests.support.server import eventually

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
EVENTS = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
WORD = b'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\n'
REPLY = b'HTTP/1.0 200 OK\r\n\r\n{"choices": [{"message": {"content": "Late"}}]}'


@pytest.fixture
def hanging():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        yield listener


@pytest.fixture
def leave(http, installation, hanging):
    """Sends a request, and hangs up once the provider has it and has begun so. Returns the provider's socket."""
    url = f"http://127.0.0.1:{hanging.getsockname()[1]}"
    provider = {"name": "Hanging", "provider": "custom", "default_model": "m", "base_url": url}
    agent = {"ai_provider_id": http.post("ai-providers", json=provider).json()["id"]}
    base = f"{http.base_url.path}agents/{http.post('agents', json=agent).json()['id']}"

    def leave(path, body, beginning=b""):
        content = json.dumps(body)
        headers = (
            f"Host: localhost\r\nAuthorization: Bearer {installation.token}\r\nContent-Length: {len(content)}"
        )
        with socket.create_connection(("127.0.0.1", installation.port)) as client:
            client.sendall(f"POST {base}/{path} HTTP/1.1\r\n{headers}\r\n\r\n{content}".encode())
            upstream, _ = hanging.accept()
            upstream.settimeout(30)
            while not upstream.recv(100_000).endswith(b"}"):
                pass
            upstream.sendall(beginning)
        return closing(upstream)

    return leave


def ended_turn(http):
    return eventually(
        lambda: [each for each in http.get("generations").json()["data"] if each["completed_at"]]
    )[0]


@pytest.mark.parametrize(
    ("path", "body", "beginning"),
    [
        ("openai/chat/completions", HELLO, b""),
        ("openai/chat/completions", HELLO | {"stream": True}, b""),
        ("openai/chat/completions", HELLO | {"stream": True}, EVENTS + WORD),
        ("generate?wait=true", HELLO, b""),
        ("generate", HELLO | {"stream": True}, EVENTS),
    ],
    ids=["whole", "before the first byte", "in mid-stream", "hosted", "hosted stream"],
)
def test_the_provider_is_hung_up_on_and_the_turn_fails(http, leave, path, body, beginning):
    with leave(path, body, beginning) as upstream:
        assert upstream.recv(1) == b""

    assert "The client hung up" in str(ended_turn(http)["error"])


def test_so_is_one_that_embeds(leave):
    with leave("openai/embeddings", {"input": "Hello"}) as upstream:
        assert upstream.recv(1) == b""


def test_a_turn_that_its_caller_can_find_again_goes_on(http, leave):
    with leave("generate?wait=true", HELLO | {"idempotency_key": "k"}) as upstream:
        upstream.settimeout(1)
        with pytest.raises(TimeoutError):
            upstream.recv(1)
        upstream.sendall(REPLY)

    assert ended_turn(http)["status"] == "completed"
