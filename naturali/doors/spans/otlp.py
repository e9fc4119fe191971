"""OpenTelemetry's protocol, as protobuf or as JSON."""

import json
import math
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2

from naturali.core.text import clean_text, shorten
from naturali.doors.spans import sizes
from naturali.doors.spans.conventions.parties import PARTY_KEYS, as_id
from naturali.doors.spans.span import Attributes, Span

M = TypeVar("M", bound=Message)

_ID_BYTES = {"traceId": 16, "spanId": 8, "parentSpanId": 8}
_LONGEST_SCOPE = 500  # each of its spans is stored with it
_LATEST = 2**62  # in the year 2116


@dataclass
class Batch:
    spans: list[Span] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one for each span that could not be read


def is_otlp(value: Any) -> bool:
    return isinstance(value, dict) and ("resourceSpans" in value or "resource_spans" in value)


def read_protobuf(body: bytes) -> Batch:
    """Raises `ValueError` if the body is no export request."""
    sizes.check_protobuf(body, ExportTraceServiceRequest.DESCRIPTOR)
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise ValueError("it is not an ExportTraceServiceRequest in protobuf") from None
    sizes.check_span_count(sum(len(each.spans) for of in request.resource_spans for each in of.scope_spans))
    batch = Batch()
    for of_resource in request.resource_spans:
        party = _party(of_resource.resource)
        for of_scope in of_resource.scope_spans:
            scope = of_scope.scope.name
            for span in of_scope.spans:
                try:
                    batch.spans.append(_span(span, party, scope))
                except ValueError as error:
                    batch.problems.append(_unreadable(span.name, error))
    return batch


def read_json_body(body: bytes) -> Batch:
    """Raises `ValueError` if the body is no export request."""
    sizes.check_json(body)
    request = json.loads(body or "{}")
    if request and not is_otlp(request):
        raise ValueError("it has no resourceSpans")
    if isinstance(request, dict):
        sizes.check_span_count(sum(1 for _ in _json_spans(request)))
    return read_json(request)


def read_json(request: Any) -> Batch:
    """Span by span, so that a broken one costs no other. Raises `ValueError` if it is no export request."""
    if not isinstance(request, dict):
        raise ValueError("it is not an object")
    batch = Batch()
    for span, party, scope in _json_spans(request):
        try:
            parsed = _parse(_with_base64_ids(span), trace_pb2.Span())
            batch.spans.append(_span(parsed, party, scope))
        except ValueError as error:
            batch.problems.append(_unreadable(str(span.get("name", "")), error))
    return batch


def _json_spans(request: dict[str, Any]) -> Iterator[tuple[dict[str, Any], Attributes, str]]:
    for of_resource in _objects(request, "resourceSpans", "resource_spans"):
        party = _party(_parse(of_resource.get("resource") or {}, Resource()))
        for of_scope in _objects(of_resource, "scopeSpans", "scope_spans"):
            scope = of_scope.get("scope")
            name = str(scope.get("name", "")) if isinstance(scope, dict) else ""
            for span in _objects(of_scope, "spans"):
                yield span, party, name


def _objects(parent: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    found: Any = next((parent[key] for key in keys if parent.get(key) is not None), [])
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise ValueError(f"{keys[0]} is not a list of objects")
    return found


def _parse(value: Any, message: M) -> M:
    try:
        ParseDict(value, message, ignore_unknown_fields=True)
    except (ParseError, TypeError, OverflowError) as error:
        raise ValueError(shorten(str(error), 120).rstrip(".")) from None
    return message


def _with_base64_ids(span: dict[str, Any]) -> dict[str, Any]:
    """OTLP writes ids in hex, where protobuf's own JSON has base64. Either is taken."""
    span = {key: value for key, value in span.items() if key != "links"}
    for name, size in _ID_BYTES.items():
        for key in (name, re.sub("[A-Z]", r"_\g<0>", name).lower()):
            if re.fullmatch(f"[0-9a-fA-F]{{{size * 2}}}", str(span.get(key))):
                span[key] = b64encode(bytes.fromhex(str(span[key]))).decode()
    return span


def _unreadable(name: str, error: ValueError) -> str:
    return f"The span “{shorten(clean_text(name), 60)}” cannot be read: {error}."


def _span(span: trace_pb2.Span, party: Attributes, scope: str) -> Span:
    if len(span.trace_id) != 16 or len(span.span_id) != 8 or not any(span.trace_id):
        raise ValueError("it needs a trace id of 32 hex digits and a span id of 16")
    if not 0 < span.start_time_unix_nano < _LATEST or span.end_time_unix_nano >= _LATEST:
        raise ValueError("it has no plausible time")
    attributes = party | _attributes(span.attributes)
    events = [{"event.name": clean_text(each.name)} | _attributes(each.attributes) for each in span.events]
    return Span(
        trace_id=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex() if any(span.parent_span_id) else "",
        name=clean_text(span.name),
        start=span.start_time_unix_nano,
        end=max(span.start_time_unix_nano, span.end_time_unix_nano),
        attributes=attributes,
        events=events,
        error=_error(span.status, attributes, events),
        scope=clean_text(scope[:_LONGEST_SCOPE]),
    )


def _error(status: trace_pb2.Status, attributes: Attributes, events: list[Attributes]) -> str:
    kind = attributes.get("error.type")
    if status.code != trace_pb2.Status.STATUS_CODE_ERROR and not kind:
        return ""
    raised = next((each["exception.message"] for each in events if each.get("exception.message")), None)
    return clean_text(status.message) or str(raised or kind or "It failed.")


def _party(resource: Resource) -> Attributes:
    """A process that serves one person may name them once, for all its spans."""
    named = _attributes(each for each in resource.attributes if each.key in PARTY_KEYS)
    return {key: as_id(value) for key, value in named.items()}


def _attributes(pairs: Iterable[KeyValue]) -> Attributes:
    return {clean_text(pair.key): _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "string_value":
            return clean_text(value.string_value)
        case "int_value":
            return value.int_value
        case "bool_value":
            return value.bool_value
        case "double_value" if math.isfinite(value.double_value):
            return value.double_value
        case "array_value":
            return [_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
    return None
