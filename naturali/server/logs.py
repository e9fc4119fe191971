"""Log lines, as text or JSON, with credentials and card numbers taken out."""

import json
import logging
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime

from django.http import HttpRequest, HttpResponseBase

from naturali.masking import detector

logger = logging.getLogger("naturali.requests")
View = Callable[[HttpRequest], HttpResponseBase]

# Each alternative's one group is what stands before the credential, and stays.
_CREDENTIAL = re.compile(
    r"(?:(/sign-in/|/invitations/|/stop-emails/|nat_sk_|\bBearer )[\w.~+=-]+|(://[^\s/:@]*:)[^\s/]+(?=@))"
)
_FIELDS = ("method", "path", "status", "duration_ms", "job", "project_id")


def redact(text: str) -> str:
    return detector.redact(_CREDENTIAL.sub(r"\1\2[hidden]", text))


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name} {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in _FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        for name, value in line.items():
            if isinstance(value, str):
                line[name] = redact(value)
        return json.dumps(line)


def log_requests(get_response: View) -> View:
    """Middleware. The query string is left out, as it holds what people searched for."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        if logger.isEnabledFor(logging.INFO):
            fields = {
                "method": request.method,
                "path": request.get_full_path().partition("?")[0],  # escaped, so it cannot forge a line
                "status": response.status_code,
                "duration_ms": round((time.perf_counter() - started) * 1000, 1),
            }
            logger.info("%(method)s %(path)s %(status)d %(duration_ms).1f ms", fields, extra=fields)
        return response

    return middleware
