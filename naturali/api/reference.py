"""The OpenAPI document and its browsable form. Both are public: they describe the software, not anyone's data."""

from functools import cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from naturali.api.examples import add_examples
from naturali.web.middleware import CONTENT_SECURITY_POLICY


@cache
def openapi_json() -> bytes:
    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    add_examples(schema)
    return bytes(OpenApiJsonRenderer().render(schema))


@require_safe
def openapi_document(request: HttpRequest) -> HttpResponse:
    return HttpResponse(openapi_json(), content_type="application/json")


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    response = render(request, "reference.html")
    # Swagger UI's stylesheet holds its icons as data URLs.
    response["Content-Security-Policy"] = f"{CONTENT_SECURITY_POLICY}; img-src 'self' data:"
    return response
