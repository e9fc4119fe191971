"""Values that were found by the words around them, and must be known again without those."""

import json
import re
from collections.abc import Iterable, Iterator

from naturali.masking.cards import digits_of
from naturali.masking.kinds import CARD, EMAIL, IBAN, Finding

SHORTEST = 6  # a shorter value, such as a security code, may as well be an amount
MOST = 200  # the latest, so that a text is read a bounded number of times
CUT = "…"

# Their values say what a message is, and a customer whose password is "assistant" must not change that.
_STRUCTURE = {
    *("role", "type", "name", "status", "outcome", "model", "dialect", "finish_reason", "awaits", "why"),
    *("id", "tool_call_id", "call_id", "tool_use_id", "approval_id", "rule_id", "call", "firings"),
    *("event", "events", "input_tokens", "output_tokens"),
}
_WHOLE_MESSAGE = ("content", "text")


class Echoes:
    def __init__(self, values: Iterable[tuple[str, str]] = ()) -> None:
        """Each value comes with its label."""
        latest = list(values)[-MOST:]
        self._short = {value: label for value, label in latest if len(value) < SHORTEST}
        self._long = {
            spelling.lower(): label
            for value, label in latest
            for spelling in _spellings(value, label)
            if len(spelling) >= SHORTEST
        }

    def __bool__(self) -> bool:
        return bool(self._short or self._long)

    def find(self, text: str, name: str) -> Iterator[Finding]:
        if name in _WHOLE_MESSAGE and (label := self._short.get(text.strip())):
            start = text.index(text.strip())
            yield Finding(start, start + len(text.strip()), label)
        lowered = text.lower()
        for spelling, label in self._long.items():
            if spelling in lowered and (label == CARD or name not in _STRUCTURE):
                edge = r"\d" if label == CARD else "[A-Za-z0-9]"
                pattern = rf"(?:(?<!{edge})|(?<=\\n)){re.escape(spelling)}(?!{edge})"
                yield from (Finding(*each.span(), label) for each in re.finditer(pattern, text, re.I))

    def find_cut(self, text: str) -> Iterator[Finding]:
        """The start or the end of a value, where a quotation was shortened."""
        for cut in list(re.finditer(CUT, text))[:MOST]:
            for spelling, label in self._long.items():
                sizes = range(min(len(spelling), MOST), SHORTEST - 1, -1)
                before = text[max(0, cut.start() - MOST) : cut.start()].lower()
                after = text[cut.end() : cut.end() + MOST].lower()
                if size := next((size for size in sizes if before.endswith(spelling[:size])), 0):
                    yield Finding(cut.start() - size, cut.start(), label)
                if size := next((size for size in sizes if after.startswith(spelling[-size:])), 0):
                    yield Finding(cut.end(), cut.end() + size, label)


def _spellings(value: str, label: str) -> set[str]:
    spellings = {value, value.rstrip("!?"), " ".join(value.split()), json.dumps(value)[1:-1]}
    if label == CARD:
        digits = digits_of(value)
        spellings |= {digits, " ".join(re.findall(r"\d{1,4}", digits))}
    elif label not in (EMAIL, IBAN) and not any(map(str.isalpha, value)):
        spellings.add(digits_of(value))
    return spellings
