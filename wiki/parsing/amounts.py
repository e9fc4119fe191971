"""Limits as people write them: "over $1,000", "200 euros or more", "at most fifty"."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from wiki.parsing.quoting import mask

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "grand": 1000, "million": 1_000_000}
_SPELLED = rf"(?:{'|'.join([*_VALUES, *_SCALES])})\b"
_DIGITS = r"\d{1,12}(?:(?:[.,']|[ \u00a0\u202f](?=\d{3}\b))\d{1,3}){0,4}(?!\d)"
NUMBER = rf"(?:{_DIGITS}|(?:a )?{_SPELLED})(?:(?:[ -]?| and ){_SPELLED}){{0,5}}"

_CURRENCY = r"(?:(?:us|ca|au?)?[$€£¥₹]|(?:usd|eur|gbp|chf|cad|aud|dollars?|euros?|pounds?|bucks|quid)\b)"
_MEASURE = (
    r"(?:%|(?:percent|seconds?|minutes?|hours?|(?:business |working )?days?|weeks?|months?|years?|items?"
    r"|units?|times|nights?|seats?|people|guests?|points?|kg|miles?|km"
    r"|(?!(?:needs|requires|goes|gets|has|was|unless|always|tops|plus|this)\b)[a-z]{3,20}s)\b)"
)
_SUM = rf"(?P<sign>{_CURRENCY} ?)?(?P<number>{NUMBER})(?: ?(?P<money>{_CURRENCY})|[ -]?(?P<unit>{_MEASURE}))?"
_BEFORE = {
    ">=": r"at least|at or (?:over|above)|no less than|min(?:imum)?(?: of| is)?|starting at|>=|≥",
    "<=": r"up to|at most|no more than|not more than|<=|≤"
    r"|(?:max(?:imum)?|limit(?:ed)?|cap(?:ped)?)(?: [a-z]+){0,4}? (?:of|is|at|to)"
    r"|max(?:imum)?(?: refund)?|limit",
    ">": r"over|above|exceed(?:s|ing)?|beyond|in excess of|(?:more|greater|larger|bigger|higher) than|>",
    "<": r"under|below|(?:less|fewer|lower|smaller) than|<",
}
_AFTER = {
    ">=": r"\+|(?:or|and) (?:more|over|above|higher|greater|up)\b",
    "<=": r"(?:or|and) (?:less|under|below|lower|fewer)\b|max(?:imum)?\b|at most\b|tops\b"
    r"|(?:is (?:the|our) )?(?:[a-z]+ )?(?:limit|cap|max(?:imum)?)\b",
}
_FORMS = [
    (operator, re.compile(pattern, re.IGNORECASE))
    for operator, pattern in [
        *((op, rf"(?<![a-z])(?:{cue}):? ?(?:the |our )?{_SUM}") for op, cue in _BEFORE.items()),
        *((op, rf"(?<![\w.,]){_SUM} ?(?:{cue})") for op, cue in _AFTER.items()),
    ]
]
_OPPOSITES = {">": "<=", "<=": ">", "<": ">=", ">=": "<"}


@dataclass(frozen=True, slots=True)
class Limit:
    operator: str
    value: Decimal
    unit: str  # "money", a measure such as "days", or empty
    start: int
    end: int

    def opposite(self) -> "Limit":
        return replace(self, operator=_OPPOSITES[self.operator])

    def removed_from(self, text: str) -> str:
        return f"{text[: self.start].rstrip()} {text[self.end :].lstrip()}".strip()


def find_limit(text: str) -> Limit | None:
    """The first limit in the text."""
    masked = mask(text)
    matches = [(operator, found) for operator, form in _FORMS if (found := form.search(masked))]
    if not matches:
        return None
    operator, found = min(matches, key=lambda pair: pair[1].start())
    unit = "money" if found["sign"] or found["money"] else (found["unit"] or "").replace("%", "percent")
    return Limit(operator, read_number(found["number"]), unit.lower(), *found.span())


def read_number(text: str) -> Decimal:
    """The value of text that matches NUMBER."""
    total = part = Decimal(0)
    for token in re.findall(rf"{_DIGITS}|[a-z]+", text.lower()):
        if token == "hundred":
            part = (part or Decimal(1)) * 100
        elif token in _SCALES:
            total, part = total + (part or 1) * _SCALES[token], Decimal(0)
        else:
            part += _read_digits(token) if token[0].isdigit() else _VALUES.get(token, 0)
    return total + part


def _read_digits(text: str) -> Decimal:
    # Three digits after a separator are thousands in both 1,000 and 1.000: prices have two decimals at most.
    *whole, last = re.split(r"\D", text)
    if whole and (len(last) != 3 or whole == ["0"]):
        return Decimal(f"{''.join(whole)}.{last}")
    return Decimal("".join([*whole, last]))


def write_number(value: Decimal) -> str:
    return f"{value.normalize():f}"
