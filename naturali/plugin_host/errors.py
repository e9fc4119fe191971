from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from naturali.core.errors import Conflict, Forbidden, Invalid, NotFound, ServiceError
from naturali.core.text import clean_text, shorten
from wiki.services.drafts import spec_errors

Code = Literal["invalid", "not_found", "conflict", "forbidden"]
_REFUSALS: dict[Code, type[ServiceError]] = {
    "invalid": Invalid,
    "not_found": NotFound,
    "conflict": Conflict,
    "forbidden": Forbidden,
}
# A library that calls `sys.exit` must not end the thread either.
CRASHES = (Exception, SystemExit)


class PluginError(Exception):
    """A refusal. One that a request's handler lets through, or raises itself, becomes the reply."""

    def __init__(self, message: str, code: Code = "invalid") -> None:
        super().__init__(message)
        self.code = code


class PluginCallerError(PluginError):
    """The manifest or the caller lacks a permission, or there is no caller."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "forbidden")


class PluginMemoryError(PluginError):
    """`ctx.memory` refused the input or the target."""


@contextmanager
def refusing_with(error_class: type[PluginError]) -> Iterator[None]:
    """Turn what services and readers raise into the error that plugins know."""
    try:
        with spec_errors():
            yield
    except ServiceError as error:
        for code, refusal in _REFUSALS.items():
            if isinstance(error, refusal):
                raise error_class(error.message, code) from None
        raise


def as_refusal(error: PluginError) -> ServiceError:
    return _REFUSALS.get(error.code, Invalid)(str(error))


def describe_error(error: BaseException) -> str:
    return shorten(clean_text(f"{type(error).__name__}: {error}"), 500).removesuffix(":")
