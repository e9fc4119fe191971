"""Whether the text in a secret's place is one, or only tells of one."""

import re

from naturali.core.text import has_digit
from naturali.masking.source_code import stands_for_a_value

# "The password is wrong" tells of a secret without telling it.
_STATE = re.compile(
    r"""[a-z]+(?:ed|ing|ly|ble)|(?i:still|sent|reset|lost|stolen|forgotten|unknown|case-sensitive|their|cannot
    |different|also|just|very|never|always|about|that|this|what|your|mine|same|only|already|gone|from|with|being
    |been|there|here|none|null|true|false|string|empty|blank|hidden|written|shown|given|more|less|somewhere|some
    |does|will|would|should|must|have|like|either|please|optional|mandatory|necessary|required|expired|locked
    |stale|overdue|unset|unsafe|insecure|obsolete|inactive|absent|present|unclear|known|done)""",
    re.VERBOSE,
)
_QUALITY = re.compile(
    r"wrong|incorrect|correct|invalid|valid|weak|strong|long|short|broken|right|fine|good|okay|safe|secure|easy"
    r"|hard|simple|complex|private|secret|personal|confidential|important|unique|temporary|active|ready|useless"
)
_COUNT = re.compile(
    r"\d{1,3}(?:st|nd|rd|th|x|%|-[a-z]+| ?digits?)|\d{1,2}(?:[-–/:.]\d{1,4})+|#\d+"
)  # 3rd, 6-digit, 8-12
_PLACEHOLDER = re.compile(r"[*•xX.…_-]+|[<\[{$].*[>\]}]|\$[A-Z_]+|https?://.*")
# What a form or an account's settings say of a secret, where the secret itself might stand.
_STATUS = re.compile(
    r"required|optional|missing|(?:in)?valid|incorrect|wrong|weak|strong|(?:en|dis)abled|(?:in)?active|(?:un)?set"
    r"|expired|(?:un)?changed|updated|reset|(?:un)?locked|pending|(?:un)?verified|sent|failed|mismatch|redacted"
    r"|hidden|none|null|true|false|yes|off|string|empty|blank|too[ _](?:short|long|weak|common)|not[ _]set",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"\b(?:is (?:required|invalid|incorrect|too)|must (?:be|have|contain|match|not)|at least \d"
    r"|(?:not|n't) (?:be|match))\b",
    re.IGNORECASE,
)
_PIN = re.compile(r"\d(?:[ -]?\d){2,11}[#*]?")


def is_literal(text: str) -> bool:
    """For a field's whole value, or one between quotes."""
    return not (is_placeholder(text) or _STATUS.fullmatch(text) or _COMPLAINT.search(text))


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text)) or stands_for_a_value(text)


def is_state(word: str) -> bool:
    return bool(_STATE.fullmatch(word) or _COUNT.fullmatch(word))


def is_quality(word: str) -> bool:
    return bool(_QUALITY.fullmatch(word.lower()))


def is_pin(value: str) -> bool:
    return bool(_PIN.fullmatch(value))


def looks_secret(value: str) -> bool:
    return len(value) >= 3 and has_digit(value) and not _COUNT.fullmatch(value)
