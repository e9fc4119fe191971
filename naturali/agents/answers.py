"""Reading what a provider sends, within limits. They count bytes once unzipped."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from naturali.core.text import load_json

MAX_REPLY_BYTES = 20 * 1024 * 1024  # a reply comes back in the next request, whose body has this limit
MAX_STREAM_BYTES = 100 * 1024 * 1024  # a token comes in an event of about 300 bytes
MAX_STREAM_LINES = 1_500_000  # an event has two or three
MAX_PASSED_BYTES = 256 * 1024 * 1024  # 2,048 embeddings of 3,072 numbers each take 130 MB
MAX_ERROR_BYTES = 1024 * 1024


class TooLong(Exception):
    def __init__(self, limit: int, unit: str = "bytes") -> None:
        super().__init__(f"its answer is over the limit of {limit:,} {unit}")


def at_most(limit: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise TooLong(limit)
        yield chunk


def start_of(chunks: Iterable[bytes]) -> bytes:
    """Of an error, whose status counts however long its body is."""
    start = bytearray()
    for chunk in chunks:
        start += chunk
        if len(start) >= MAX_ERROR_BYTES:
            break
    return bytes(start[:MAX_ERROR_BYTES])


def event_data(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The data of the server-sent events that each chunk ends. httpx's reader has no limit on a whole stream."""
    data: list[bytes] = []
    size = 0
    for lines in _lines(at_most(MAX_STREAM_BYTES, chunks)):
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[5:])
                size += len(line)
                if size > MAX_REPLY_BYTES:
                    raise TooLong(MAX_REPLY_BYTES)
            elif not line and data:
                events.append(b"\n".join(data).strip())
                data, size = [], 0
        yield list(filter(None, events))


def _lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Each ends in CR, LF or both, and a chunk may end anywhere. The end of the stream ends its last event."""
    unfinished, count, follows_cr = bytearray(), 0, False
    for chunk in chunks:
        if follows_cr:
            chunk = chunk.removeprefix(b"\n")
        follows_cr = chunk.endswith(b"\r")
        lines = chunk.splitlines()
        rest = b"" if not lines or chunk.endswith((b"\n", b"\r")) else lines.pop()
        if unfinished and lines:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
        if lines and not count:
            lines[0] = lines[0].removeprefix(BOM_UTF8)
        unfinished += rest
        count += len(lines)
        if len(unfinished) > MAX_REPLY_BYTES:
            raise TooLong(MAX_REPLY_BYTES)
        if count > MAX_STREAM_LINES:
            raise TooLong(MAX_STREAM_LINES, "lines")
        yield lines
    yield [bytes(unfinished), b""] if _is_whole(unfinished) else [b""]


def _is_whole(last_line: bytearray) -> bool:
    """One that has no line end may have been cut off, and is then no event."""
    try:
        load_json(bytes(last_line.removeprefix(b"data:")))
    except ValueError:
        return False
    return True
