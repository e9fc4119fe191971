"""What holds for every request and reply, of the API and of pages alike."""

from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from naturali.api.errors import error_body
from naturali.core.errors import Invalid, ServiceError, TooLarge

Handler = Callable[[HttpRequest], HttpResponseBase]
MAX_UPLOAD_BYTES = 128 * 2**20  # above any form's own limit, so that the form gets to explain it
_PIECE = 2**16


class LengthRequired(ServiceError):
    status = 411
    default_code = "LENGTH_REQUIRED"


def keep_from_caches(get_response: Handler) -> Handler:
    """Nearly every reply holds customers' data. Static files are served before this is reached."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Cache-Control", "no-store")
        return response

    return respond


def bound_bodies(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        try:
            if "HTTP_TRANSFER_ENCODING" in request.META:
                _take_chunks(request)
            else:
                _check_length(request)
        except ServiceError as error:
            return JsonResponse(error_body(error), status=error.status)
        return get_response(request)

    return respond


def _check_length(request: HttpRequest) -> None:
    is_upload = request.content_type == "multipart/form-data" and request.path.startswith("/p/")
    limit = MAX_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    length = request.META.get("CONTENT_LENGTH") or ""
    if str(length).isdecimal() and int(length) > limit:
        raise _refuse(request, limit)


def _take_chunks(request: HttpRequest) -> None:
    """Django reads a body of no stated length as empty, which would approve a call without its edits."""
    if not request.META.get("wsgi.input_terminated"):
        raise LengthRequired("This server cannot read a chunked body. Send a Content-Length header.")
    stream, body, limit = request.META["wsgi.input"], BytesIO(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    try:
        while piece := stream.read(_PIECE):
            body.write(piece)
            if body.tell() > limit:
                raise _refuse(stream, limit)
        # Left unread by cheroot, the closing blank line would hold a thread until the next request.
        if hasattr(stream, "read_trailer_lines"):
            list(stream.read_trailer_lines())
    except (OSError, ValueError):
        raise Invalid("The chunked request body is broken or was cut off.") from None
    request.META["CONTENT_LENGTH"] = str(body.tell())
    body.seek(0)
    request._stream = body  # noqa: SLF001  (Django has no public way to replace a body)


def _refuse(stream: Any, limit: int) -> TooLarge:
    """Most clients read no reply until they have sent everything, so the rest is read and dropped."""
    with suppress(OSError, ValueError):
        for _ in range(MAX_UPLOAD_BYTES // _PIECE):
            if not stream.read(_PIECE):
                break
    return TooLarge(f"The request body is over {limit // 2**20} MB.")
