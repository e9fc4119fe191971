"""How much a request may hold. It is counted before it is parsed, as a few KB can unzip to millions of objects."""

from collections.abc import Iterator

from google.protobuf.descriptor import Descriptor

from naturali.core.errors import TooLarge

MAX_REQUEST_SPANS = 50_000  # a collector sends 8,192 at a time
MAX_TRACE_SPANS = 5000
MAX_OBJECTS = 3_000_000  # an attribute is two

_FIELDS_IN_AN_OBJECT = 32  # more than any kind of message has, so further ones count as objects
_VARINT, _SIZED = 0, 2  # protobuf's wire types
_FIXED_WIDTHS = {1: 8, 5: 4}


def check_span_count(count: int) -> None:
    if count > MAX_REQUEST_SPANS:
        raise TooLarge(f"A request may have {MAX_REQUEST_SPANS:,} spans. Export smaller batches.")


def check_json(body: bytes) -> None:
    _check_objects(body.count(b"{") + body.count(b"["))


def check_protobuf(body: bytes, kind: Descriptor) -> None:
    """What is malformed is left for the parser to refuse."""
    if len(body) <= 2 * MAX_OBJECTS:  # none takes fewer than two bytes
        return
    count, waiting = 0, [(kind, 0, len(body))]
    while waiting:
        kind, start, end = waiting.pop()
        for place, (number, value_start, value_end) in enumerate(_fields(body, start, end)):
            field = kind.fields_by_number.get(number)
            inner = field and field.message_type
            count += bool(inner) or place >= _FIELDS_IN_AN_OBJECT
            _check_objects(count)
            if inner and value_start < value_end:
                waiting.append((inner, value_start, value_end))


def _check_objects(count: int) -> None:
    if count > MAX_OBJECTS:
        raise TooLarge(f"A request may have {MAX_OBJECTS:,} objects and lists. Export smaller batches.")


def _fields(body: bytes, position: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The number of each field, and where its value starts and ends if it has a length."""
    while position < end:
        tag, position = _varint(body, position, end)
        wire_type = tag & 7
        if wire_type == _SIZED:
            size, start = _varint(body, position, end)
            position = min(start + size, end)
        elif wire_type == _VARINT:
            start = position = _varint(body, position, end)[1]
        else:
            start = position = position + _FIXED_WIDTHS.get(wire_type, 0)
        if not tag:
            return
        yield tag >> 3, start, position


def _varint(body: bytes, position: int, end: int) -> tuple[int, int]:
    """Its value, and the position after it."""
    if position < end and body[position] < 0x80:
        return body[position], position + 1
    value = 0
    for index, byte in enumerate(body[position : min(position + 10, end)]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, position + index + 1
    return 0, end
