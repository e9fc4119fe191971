"""What services raise. Each entry point (API, pages, plugins) translates these in one place."""

from typing import Any


class ServiceError(Exception):
    status = 500
    default_code = "INTERNAL_ERROR"

    def __init__(self, message: str, *, code: str = "", field: str = "", **meta: Any) -> None:
        """`field` names the input at fault, so that a form can show the message beside it."""
        super().__init__(message)
        self.message = message
        self.code = code or self.default_code
        self.field = field
        self.meta = meta


class Invalid(ServiceError):
    status = 400
    default_code = "VALIDATION_FAILED"


class Forbidden(ServiceError):
    status = 403
    default_code = "FORBIDDEN"


class NotFound(ServiceError):
    status = 404
    default_code = "RESOURCE_NOT_FOUND"


class Conflict(ServiceError):
    status = 409
    default_code = "CONFLICT"


class TooLarge(ServiceError):
    status = 413
    default_code = "PAYLOAD_TOO_LARGE"


class Busy(ServiceError):
    status = 429
    default_code = "RATE_LIMITED"
    wait = 1  # seconds, for Retry-After


class UpstreamError(ServiceError):
    """A provider or tool that we called has failed."""

    status = 502
    default_code = "UPSTREAM_ERROR"
