import json
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import Any

from django.http import StreamingHttpResponse

from naturali.core.text import dump_json

DONE = b"data: [DONE]\n\n"
_UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


def frame(data: Any, name: str = "") -> bytes:
    written = dump_json(data)
    if not written.isascii():  # some clients read a stream as Latin-1, or take U+2028 for the end of a line
        written = json.dumps(data).encode()
    heading = f"event: {name}\n".encode() if name else b""
    return b"%bdata: %b\n\n" % (heading, written)


class _Stream(Iterator[bytes]):
    """Closes `held` however the response ends, even if it is never read, which a generator would not."""

    def __init__(self, frames: Generator[bytes, None, None], held: ExitStack) -> None:
        self._frames, self._held = frames, held
        held.callback(frames.close)

    def __next__(self) -> bytes:
        return next(self._frames)

    def close(self) -> None:
        self._held.close()


def event_stream(
    frames: Generator[bytes, None, None], held: ExitStack, headers: dict[str, str] | None = None
) -> StreamingHttpResponse:
    """Server-sent events. What `held` holds passes to the response."""
    stream = _Stream(frames, held.pop_all())
    return StreamingHttpResponse(
        stream, content_type="text/event-stream", headers=_UNBUFFERED | (headers or {})
    )
