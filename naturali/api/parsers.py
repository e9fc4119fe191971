from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from naturali.core.errors import Invalid
from naturali.core.text import load_json


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        raw = stream.read()  # `bound_bodies` has checked its size
        try:
            body = load_json(raw) if raw.strip() else {}
        except ValueError as error:
            raise Invalid(f"The request body is not usable JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Invalid("The request body must be a JSON object.")
        return body


class AlwaysJson(BaseContentNegotiation):
    """`curl -d` labels JSON as a form, and streaming clients accept only events: neither is a mistake."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
