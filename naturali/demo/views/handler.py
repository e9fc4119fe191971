"""The sample project's memory handler: an HTTP tool that needs no model.

It keeps what a customer says of themselves with a few plain verbs. A real project would use the built-in extractor.
"""

import re

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from naturali.core.text import json_or_text

_VERBS = {"am": "is"} | {v: f"{v}s" for v in ("brew", "drink", "like", "live", "own", "prefer", "run", "use")}
_STATEMENT = re.compile(rf"(?:^|[.!?] )I ({'|'.join(_VERBS)}) ([^.!?\n]{{2,200}})(?=[.!]|$)")


def find_facts(transcript: str) -> list[str]:
    said = (line.removeprefix("user: ") for line in transcript.splitlines() if line.startswith("user: "))
    return [f"The customer {_VERBS[verb]} {rest}" for line in said for verb, rest in _STATEMENT.findall(line)]


@csrf_exempt
@require_POST
def extract_facts(request: HttpRequest) -> JsonResponse:
    """Open to anyone: it reads and stores nothing."""
    match json_or_text(request.body.decode(errors="replace")):
        case {"transcript": str(transcript)}:
            return JsonResponse({"facts": find_facts(transcript)})
    return JsonResponse({"error": "Send a JSON object with a transcript."}, status=400)
