"""OTLP over HTTP. A reply, also an error, is in the encoding of its request."""

import gzip
import zlib
from io import BytesIO
from typing import Any

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from drf_spectacular.types import OpenApiTypes
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc import code_pb2, status_pb2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from rest_framework.request import Request

from naturali.agents.models import Agent
from naturali.api.errors import handle_exception
from naturali.api.views import Api, operation
from naturali.core.access import access
from naturali.core.actor import Can
from naturali.core.errors import Invalid, ServiceError, TooLarge
from naturali.doors.services.observing.receiving import Receipt, receive_spans
from naturali.doors.spans import otlp

PROTOBUF = "application/x-protobuf"
MAX_INFLATED_BYTES = 64 * 2**20

_AS_JSON = {"type": "object", "additionalProperties": True, "description": "As in OTLP's JSON encoding."}
_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.NOT_FOUND,
    413: code_pb2.RESOURCE_EXHAUSTED,
    429: code_pb2.RESOURCE_EXHAUSTED,
    500: code_pb2.INTERNAL,
    503: code_pb2.UNAVAILABLE,
}


class UnsupportedEncoding(ServiceError):
    status = 415
    default_code = "UNSUPPORTED_ENCODING"


class OtlpApi(Api):
    @operation(
        "exportTraces",
        "Take an agent's OpenTelemetry spans",
        body={"application/json": _AS_JSON, PROTOBUF: OpenApiTypes.BINARY},
        reply={200: _AS_JSON, (200, PROTOBUF): OpenApiTypes.BINARY},
        tags=["telemetry"],
    )
    def export(self, request: Request, project_id: str, agent_id: str) -> HttpResponseBase:
        """OTLP/HTTP, in protobuf or JSON, gzipped or not. Its turns are judged and traced a few seconds later."""
        agent = access(Agent, self.actor, agent_id, Can.RUN)
        batch, receipt = self._read(_inflated(request)), Receipt()
        for problem in batch.problems:
            receipt.reject(1, problem)
        receive_spans(actor=self.actor, agent=agent, spans=batch.spans, receipt=receipt)
        reply = ExportTraceServiceResponse()
        if receipt.rejected:
            reply.partial_success.rejected_spans = receipt.rejected
            reply.partial_success.error_message = " ".join(receipt.reasons)
        return self._encoded(reply, {})

    def handle_exception(self, exc: Exception) -> Any:
        """OTLP's `Status`. In JSON, our usual `error` stands beside its fields."""
        usual = handle_exception(exc, {})
        code = _CODES.get(usual.status_code, code_pb2.INVALID_ARGUMENT)
        response = self._encoded(
            status_pb2.Status(code=code, message=usual.data["error"]["message"]), usual.data
        )
        response.status_code = usual.status_code
        for name in ("WWW-Authenticate", "Retry-After"):
            if name in usual:
                response[name] = usual[name]
        return response

    @property
    def _is_protobuf(self) -> bool:
        return "protobuf" in self.request.headers.get("Content-Type", "").lower()

    def _read(self, body: bytes) -> otlp.Batch:
        try:
            if self._is_protobuf:
                return otlp.read_protobuf(body)
            return otlp.read_json_body(body)
        except (ValueError, RecursionError) as error:
            hint = "" if self._is_protobuf else f" For protobuf, send Content-Type: {PROTOBUF}."
            raise Invalid(f"The body is not OTLP: {error}.{hint}") from None

    def _encoded(self, message: Message, more: dict[str, Any]) -> HttpResponse:
        if self._is_protobuf:
            return HttpResponse(message.SerializeToString(), content_type=PROTOBUF)
        return JsonResponse(MessageToDict(message) | more)


def _inflated(request: Request) -> bytes:
    encoding = request.headers.get("Content-Encoding", "").strip().lower()
    if encoding in ("", "identity"):
        return request.body
    if encoding != "gzip":
        raise UnsupportedEncoding("Send the body gzipped, or as it is.")
    try:
        body = gzip.GzipFile(fileobj=BytesIO(request.body)).read(MAX_INFLATED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise Invalid("The body is not gzip, or was cut off.") from None
    if len(body) > MAX_INFLATED_BYTES:
        raise TooLarge(
            f"Unzipped, the body is over {MAX_INFLATED_BYTES // 2**20} MB. Export smaller batches."
        )
    return body
