"""Calls a running server, with the standard library alone so that a command starts at once."""

import argparse
import json
import os
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from typing import Any, NoReturn, Self
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener

TIMEOUT_SECONDS = 900


class Failure(Exception):
    """Ends the command with this text on stderr and exit code 1."""


class Refused(Failure):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(body.strip() or f"The server answered {status}.")
        self.status = status

    @property
    def detail(self) -> dict[str, Any]:
        try:
            return dict(json.loads(str(self))["error"])
        except (ValueError, KeyError, TypeError):
            return {"code": "", "message": str(self)}


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str) -> None:
        super().__init__(f"naturali {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        if "required" in message and "--project-id" in message:
            message += "\nGive --project-id, or set NATURALI_PROJECT. The id is under Settings → General."
        raise Failure(f"{self.prog}: {message}\nSee: {self.prog} --help")


def project_path(project_id: str) -> str:
    return f"/v1/projects/{quote(project_id, safe='')}"


class _NoRedirects(HTTPRedirectHandler):
    """Following one would hand the key to wherever it points."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@dataclass(frozen=True)
class Client:
    base_url: str
    token: str
    project_id: str

    @classmethod
    def from_environment(cls) -> Self:
        base_url = os.environ.get("NATURALI_BASE_URL", "").strip() or "http://127.0.0.1:8000"
        token = os.environ.get("NATURALI_TOKEN", "").strip()
        project_id = os.environ.get("NATURALI_PROJECT", "").strip()
        if not base_url.lower().startswith(("http://", "https://")):
            raise Failure(f"NATURALI_BASE_URL must start with http:// or https://, and is {base_url}.")
        if not (token.isascii() and token.isprintable()):
            raise Failure("NATURALI_TOKEN has a character that no key has. Copy the whole key again.")
        return cls(base_url.rstrip("/").removesuffix("/v1"), token, project_id)

    def open(self, method: str, path: str, body: Any = None) -> HTTPResponse:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        try:
            request = Request(self.base_url + path, data, headers, method=method)
            response: HTTPResponse = build_opener(_NoRedirects).open(request, timeout=TIMEOUT_SECONDS)
        except HTTPError as error:
            if error.headers.get_content_type() == "text/html":
                raise Failure(
                    f"{self.base_url} answered {error.code} with a web page, not Naturali's API. "
                    "Check NATURALI_BASE_URL, and that the server is up."
                ) from None
            raise Refused(error.code, error.read().decode(errors="replace")) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = str(getattr(error, "reason", error))
            if self.token:
                cause = cause.replace(self.token, "…")
            raise Failure(
                f"Naturali is not reachable at {self.base_url} ({cause}). Set NATURALI_BASE_URL."
            ) from None
        return response

    def json(self, method: str, path: str, body: Any = None) -> Any:
        with self.open(method, path, body) as response:
            try:
                return json.load(response)
            except ValueError:
                raise Failure(
                    f"{self.base_url} does not answer like Naturali. Check NATURALI_BASE_URL."
                ) from None

    def require_token(self) -> None:
        if not self.token:
            raise Failure(
                "Set NATURALI_TOKEN to an API key. `naturali bootstrap` and the settings page make one."
            )
