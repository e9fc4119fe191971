"""Values that were found by the words around them, and must be known again without those."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from naturali.masking.answers import bare_answer
from naturali.masking.cards import digits_of
from naturali.masking.field_names import REPEATED, words_of
from naturali.masking.kinds import CARD, EMAIL, IBAN, KEY, PASSWORD, SECURITY_CODE, Finding

SHORTEST = 6  # a shorter value may as well be something else
MOST = 200  # the latest, so that a text is read a bounded number of times
CUT = "…"

# Their values say what a message is, and a customer whose password is "assistant" must not change that.
_STRUCTURE = {
    *("role", "type", "name", "status", "outcome", "model", "dialect", "finish_reason", "awaits", "why"),
    *("id", "tool_call_id", "call_id", "tool_use_id", "approval_id", "rule_id", "call", "firings"),
    *("event", "events", "input_tokens", "output_tokens"),
}
_WHOLE_MESSAGE = ("content", "text")
_CONTEXT = 40  # characters on either side

# A secret that is a figure or a plain word may also be meant as that, so its place has to say which it is.
_FIGURE = re.compile(r"\d[\d.,]*")
_PLAIN_WORD = re.compile(r"[^\W\d_]{1,15}")
_SECRET_WORDS = (
    r"codes?|pin|cv[vc]2?|cvn|otp|pass(?:word|code|phrase|wd)?|pwd|secret|token|credentials?|login"
)
_CODE_FIELD = re.compile(rf"(?:\b(?:{_SECRET_WORDS}|key|number|digits|answer)|code){REPEATED}$")
_AMOUNT_WORDS = r"amount|total|sum|price|cost|fee|balance|budget|limit|quantity|qty|count"
_AMOUNT_FIELD = re.compile(rf"\b(?:{_AMOUNT_WORDS}|cents)\b")
_AMOUNT_BEFORE = re.compile(
    rf"(?:[$€£¥₹]|\b(?:{_AMOUNT_WORDS}|usd|eur|gbp|pa(?:y|ys|id|ying)(?: ?out)?|refund\w*|transfer\w*|charg\w+"
    r"|withdraw\w*|deposit\w*)(?: (?:of|is|me|you))?)[\s\"':=]{0,4}\Z|\d[.,]\Z",
    re.IGNORECASE,
)
_AMOUNT_AFTER = re.compile(
    r"[.,]\d| ?(?:[$€£¥₹%]|(?:dollars|euros|pounds|cents|usd|eur|gbp|units|items|pieces|points)\b)",
    re.IGNORECASE,
)
_SECRET_WORD = re.compile(
    rf"(?<![a-z])(?:{_SECRET_WORDS}|(?:log|sign)(?:s|ged|ed)? in)(?![a-z])", re.IGNORECASE
)
_END_OF_SENTENCE = re.compile(r"[.!?;]\s|\n")


class Echoes:
    def __init__(self, values: Iterable[tuple[str, str]] = ()) -> None:
        """Each value comes with its label."""
        latest = list(values)[-MOST:]
        self._short = {value: label for value, label in latest if len(value) < SHORTEST}
        self._long: dict[str, str] = {}
        self._ambiguous: dict[str, str] = {}
        for value, label in latest:
            for spelling in _spellings(value, label):
                if _is_ambiguous(spelling, label):
                    self._ambiguous[spelling] = label
                elif len(spelling) >= SHORTEST:
                    self._long[spelling.lower()] = label
        self._all = {*map(str.lower, self._short), *self._long, *self._ambiguous}

    def __bool__(self) -> bool:
        return bool(self._all)

    def may_be_in(self, text: str) -> bool:
        """Also where the text is JSON, whose fields `find` has to be given one by one."""
        lowered = text.lower() if self._all else ""
        return any(spelling in lowered for spelling in self._all)

    def find(self, text: str, name: str) -> Iterator[Finding]:
        if name in _WHOLE_MESSAGE and self._short:
            value = bare_answer(text) or text.strip()
            if label := self._short.get(value):
                yield Finding(text.index(value), text.index(value) + len(value), label)
        lowered = text.lower()
        for spelling, label in self._long.items():
            if spelling in lowered and (label == CARD or _may_echo_in(name, spelling)):
                yield from _occurrences(text, lowered, spelling, label)
        for spelling, label in self._ambiguous.items():
            if spelling in lowered and _may_echo_in(name, spelling):
                yield from (
                    each
                    for each in _occurrences(text, lowered, spelling, label)
                    if _is_meant(text, name, each)
                )

    def find_cut(self, text: str) -> Iterator[Finding]:
        """The start or the end of a value, where a quotation was shortened."""
        for cut in list(re.finditer(CUT, text))[:MOST]:
            for spelling, label in (self._long | self._ambiguous).items():
                sizes = range(min(len(spelling), MOST), SHORTEST - 1, -1)
                before = text[max(0, cut.start() - MOST) : cut.start()].lower()
                after = text[cut.end() : cut.end() + MOST].lower()
                if size := next((size for size in sizes if before.endswith(spelling[:size])), 0):
                    yield Finding(cut.start() - size, cut.start(), label)
                if size := next((size for size in sizes if after.startswith(spelling[-size:])), 0):
                    yield Finding(cut.end(), cut.end() + size, label)


def _is_ambiguous(spelling: str, label: str) -> bool:
    is_plain_word = _PLAIN_WORD.fullmatch(spelling) and spelling.islower()
    return label in (PASSWORD, SECURITY_CODE, KEY) and bool(is_plain_word or _FIGURE.fullmatch(spelling))


def _may_echo_in(name: str, spelling: str) -> bool:
    return name not in _STRUCTURE and not (
        _FIGURE.fullmatch(spelling) and _AMOUNT_FIELD.search(words_of(name))
    )


def _occurrences(text: str, lowered: str, spelling: str, label: str) -> Iterator[Finding]:
    edge = r"\d" if label == CARD else "[A-Za-z0-9]"
    pattern = rf"(?:(?<!{edge})|(?<=\\n)){re.escape(spelling)}(?!{edge})"
    start, end = 0, len(text)
    if spelling.isascii() and not any(letter in text for letter in "İıſ"):  # else `lower` and `re` disagree
        start, end = lowered.find(spelling), lowered.rfind(spelling) + len(spelling) + 1
    matches = re.compile(pattern, re.IGNORECASE).finditer(text, start, end)
    return (Finding(*each.span(), label) for each in matches)


def _is_meant(text: str, name: str, found: Finding) -> bool:
    """Whether this figure or plain word stands here as the secret."""
    value = text[found.start : found.end]
    is_long, is_word = len(value) >= SHORTEST, value.isalpha()
    if len(text) <= len(value) + _CONTEXT and text.strip() == value:
        is_message = name in ("", *_WHOLE_MESSAGE)
        return bool(_CODE_FIELD.search(words_of(name))) or (is_long and (is_word or is_message))
    before, after = text[max(0, found.start - _CONTEXT) : found.start], text[found.end : found.end + _CONTEXT]
    before, after = _END_OF_SENTENCE.split(before)[-1], _END_OF_SENTENCE.split(after)[0]
    is_called_secret = bool(_SECRET_WORD.search(f"{before} {after}"))
    if is_word:
        return is_long and is_called_secret
    if _AMOUNT_BEFORE.search(before) or _AMOUNT_AFTER.match(after):
        return False
    return is_called_secret or (is_long and name in ("", *_WHOLE_MESSAGE))


def _spellings(value: str, label: str) -> set[str]:
    spellings = {value, value.rstrip("!?"), " ".join(value.split()), json.dumps(value)[1:-1]}
    if label == CARD:
        digits = digits_of(unquote(value))
        spellings |= {digits, " ".join(re.findall(r"\d{1,4}", digits))}
    elif label not in (EMAIL, IBAN) and not any(map(str.isalpha, value)):
        spellings.add(digits_of(value))
    return {spelling for spelling in spellings if len(spelling) >= 3}
