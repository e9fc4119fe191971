"""Every failure under /v1 leaves as `{"error": {"code", "message", "meta"}}`."""

import logging
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.http import HttpRequest, JsonResponse, UnreadablePostError
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.response import Response

from naturali.core.errors import Invalid, NotFound, ServiceError, TooLarge
from naturali.core.outages import as_outage

logger = logging.getLogger(__name__)

_CODES = {401: "UNAUTHORIZED", 403: "FORBIDDEN", 405: "METHOD_NOT_ALLOWED", 429: "RATE_LIMITED"}


class BodyIncomplete(ServiceError):
    status = 408
    default_code = "BODY_INCOMPLETE"


def error_body(error: ServiceError) -> dict[str, Any]:
    detail: dict[str, Any] = {"code": error.code, "message": error.message}
    if error.meta:
        detail["meta"] = error.meta
    return {"error": detail}


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response:
    error = as_service_error(exception)
    headers = {}
    if error.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if wait := getattr(exception, "wait", None):
        headers["Retry-After"] = str(wait)
    return Response(error_body(error), status=error.status, headers=headers)


def as_service_error(exception: Exception) -> ServiceError:
    if isinstance(exception, ServiceError):
        return exception
    if isinstance(exception, RequestDataTooBig):
        return TooLarge("The request body is too large.")
    if isinstance(exception, UnreadablePostError):
        return BodyIncomplete("The request body was cut off or came too slowly, so nothing was done.")
    if isinstance(exception, SuspiciousOperation):
        return Invalid(str(exception))
    if isinstance(exception, exceptions.APIException):
        code = _CODES.get(exception.status_code, Invalid.default_code)
        error = ServiceError(str(exception.detail), code=code)
        error.status = exception.status_code
        return error
    logger.error("Unexpected error in the API", exc_info=exception)
    if outage := as_outage(exception):
        return outage
    return ServiceError("Something went wrong on the server. Its log has the details.")


@csrf_exempt
def unknown_route(request: HttpRequest) -> JsonResponse:
    hint = " Routes have no trailing slash." if request.path.endswith("/") else ""
    return JsonResponse(error_body(NotFound(f"There is no such route.{hint}")), status=404)
