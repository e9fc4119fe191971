"""Reading a stream in batches. Waking a thread and writing to its client costs three times what an event does."""

from collections.abc import Generator, Iterator

import httpx2

from naturali.core.watching import WatchedStream

READS_PER_SECOND = 500  # of all streams together, once there are `MANY_STREAMS`
MANY_STREAMS = 10
LONGEST_PAUSE_SECONDS = 0.1
PROMPT_READS = 5  # a stream's first words never wait

_open: set[httpx2.Response] = set()


def read_batches(response: httpx2.Response) -> Generator[bytes, None, None]:
    """All of the body that has arrived, each time."""
    network: WatchedStream = response.extensions["network_stream"]
    _open.add(response)
    try:
        for number, batch in enumerate(_arrivals(response, network), start=1):
            yield batch
            is_paced = len(_open) >= MANY_STREAMS and number >= PROMPT_READS
            pause = min(len(_open) / READS_PER_SECOND, LONGEST_PAUSE_SECONDS)
            network.pause_seconds = pause if is_paced else 0
    finally:
        _open.discard(response)


def _arrivals(response: httpx2.Response, network: WatchedStream) -> Iterator[bytes]:
    """httpx hands over each of HTTP's chunks by itself, and does not say whether it would wait for the next.

    Their framing has no brace, so while one that was read is still to come, so is a chunk.
    """
    if "Content-Encoding" in response.headers:
        yield from response.iter_bytes()
        return
    chunks: list[bytes] = []
    arrival, braces_to_come = network.last_read, 0
    for chunk in response.iter_bytes():
        if network.last_read is not arrival:
            arrival, braces_to_come = network.last_read, network.last_read.count(b"{")
        chunks.append(chunk)
        braces_to_come -= chunk.count(b"{")
        if braces_to_come <= 0:
            yield b"".join(chunks)
            chunks.clear()
    if chunks:
        yield b"".join(chunks)
