"""Payment cards' numbers as people type them, and the security codes beside them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from stdnum import luhn

from naturali.masking.kinds import CARD, SECURITY_CODE, Finder, Finding, Kind

SHORTEST, LONGEST = 13, 19
_CONTEXT = 60  # characters on either side of a number

# By prefix and length. Visa's 13 digits are left out: they are long out of use, and barcodes look like them.
_ISSUED = re.compile(
    r"""
      4\d{15}(?:\d{3})?                                                        # Visa
    | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}         # Mastercard
    | 3[47]\d{13}                                                              # American Express
    | 3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?                                       # Diners Club
    | 35(?:2[89]|[3-8]\d)\d{12}                                                # JCB
    | 62\d{14,17}                                                              # UnionPay
    | (?:6011|64[4-9]\d|65\d\d|5018|5020|5038|5893|6304|6759|676[1-3])\d{12}(?:\d{3})?  # Discover, Maestro
    | (?:220[0-4]|50[4-9]\d|60[6-8]\d|636\d|9792)\d{12}                        # Mir, Elo, RuPay, Troy
    """,
    re.VERBOSE,
)
_SEPARATORS = " .\t\u00a0\u2007\u2009\u200b\u202f\u3000\u2010-\u2015\u2212\uff0d\uff0e-"
_RUN = re.compile(rf"\d++(?:[{_SEPARATORS}]{{1,3}}+\d++)*+")
_GROUP = re.compile(r"\d+")
_USUAL_GROUPS = {
    (4, 4, 4, 4),
    (4, 4, 4, 4, 3),
    (4, 4, 4, 3),
    (4, 4, 4, 2),
    (4, 6, 5),
    (4, 6, 4),
    (8, 8),
    (3,) * 5,
}
_ISSUERS_PREFIX = re.compile(r"[3-6]|2[2-7]")

# These also part the items of a list, so only a card's own groups count, with no further one on either side.
_LOOSE_GAP = r"(?:[\s,/+]|%2[0BCF]|%0[AD]){1,3}"
_LOOSELY_GROUPED = re.compile(
    rf"(?:(?<![\w%])|(?<=%2[0C]|%3[AD]))\d{{4}}(?:{_LOOSE_GAP}\d{{4,6}}+)++(?!\d)|(?<=%2[0C]|%3[AD])\d{{15,16}}(?!\d)"
)

_CARD_WORDS = (
    r"(?:(?<![a-z])(?:cards?|cc|pan|visa|master ?card|amex|maestro|carte|carta|tarjeta|cartão)|karte|カード|卡)"
    r"(?:[ _]?(?:number|nummer|num|no|nr|番号|号))?"
)
_CALLED_A_CARD = re.compile(
    rf"{_CARD_WORDS}\.?(?: (?:is|was|ist|est|es|é))?[\s\"'：:=#_>-]{{0,4}}$", re.IGNORECASE
)
_NOT_FOR_PAYING = re.compile(
    r"(?<![a-z])(?:library|loyalty|gift|sim|id|identity|member(?:ship)?|rewards?|points|club|bonus|store|student"
    r"|insurance|health|medical|travel|transit|bus|metro|oyster|access|key|sd|memory|residence|ration|aadhaar)"
    r"[ _-]?card(?:[ _]?(?:number|num|no|nr))?\.?(?: (?:is|was))?\W{0,4}$",
    re.IGNORECASE,
)
_ABOUT_PAYING = re.compile(
    rf"{_CARD_WORDS}(?![a-z])|\b(?:pay\w*|paid|charge\w*|credit|debit|cv[vc]2?|exp|expir\w+)\b", re.IGNORECASE
)
_CALLED_OTHERWISE = re.compile(
    r"(?<![a-z])(?:order|invoice|tracking|shipment|parcel|booking|ticket|serial|imei|sku|barcode|timestamp)"
    r"(?:[ _]?(?:id|number|no|nr|code))?\.?(?: (?:is|was))?[\s\"':=#]{0,4}$",
    re.IGNORECASE,
)
# The rest of an id, a decimal, a phone number or an IBAN. JSON's "\n" ends in a letter, but is no part of a word.
_JOINED_BEFORE = re.compile(r"(?:(?<!\\)[A-Za-z][_-]?|\d[_.-]|\+|\b[A-Z]{2}\d\d(?: [A-Z\d]{4})? )\Z")
_A_WORD = r"(?![a-f]+\b)(?-i:[A-Za-z][a-z]{1,11})\b(?![/+=-])"  # typed without its space
_JOINED_AFTER = re.compile(rf"(?!cv[vc]|exp|{_A_WORD})[A-Za-z_]|-(?:[A-Za-z]|\d{{5}})", re.IGNORECASE)
_DECIMALS = re.compile(r"\.\d")

_EXPIRY = r"(?:0?[1-9]|1[0-2]) ?[/|.-] ?(?:20)?\d\d(?!\d)"
_EXPIRY_NEXT = re.compile(rf"\W{{1,3}}{_EXPIRY}")
_CODE_BESIDE = re.compile(
    rf"""[\s,;|/-]{{1,3}}
    (?: (?:exp[a-z]{{0,7}}\.?:?\ ?(?:date:?\ )?(?:is\ )?)? (?:{_EXPIRY}|(?:0[1-9]|1[0-2])\ ?\d\d) [\s,;|/-]{{1,3}}
        (?:(?:and\ )?(?:the\ )?code(?::|\ is)?\ )?
        (?P<after_expiry>\d{{3,4}})(?![\w%]|[.,]\d|\ \d{{4}}|\ ?(?:[$€£]|dollars|euros|usd|eur))
      | code(?::|\ is)?\ (?P<named>\d{{3,4}})(?!\w)
      | (?P<at_once>\d{{3,4}})(?=[\s,;|/-]{{1,3}}(?:exp|{_EXPIRY}))
      | (?P<last>\d{{3}})(?=[ .]{{0,2}}(?:$|\n)) )""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE_WORDS = r"cv[vc]2?|cvn|(?:security|card[ _-]?verification)[ _-]?code"
_ON_THE_BACK = r"(?:digits|numbers?|code) (?:on|at|from) the back"
_NAMED_CODE = re.compile(
    rf"(?<![a-z])(?:{_CODE_WORDS}|{_ON_THE_BACK})(?: (?:number|code))?(?: on the back)?(?: of (?:the|my) card)?"
    r"(?: (?:is|are|was|ist|est|es|of))?[\s\"'：:=#(>-]{0,5}(\d{3,4})(?!\d)",
    re.IGNORECASE,
)
_CODE_FIELD = rf"\b(?:{_CODE_WORDS}|card code)$"


def digits_of(text: str) -> str:
    """In ASCII, whichever script they were typed in."""
    return "".join(str(unicodedata.decimal(character)) for character in text if character.isdecimal())


def _find_numbers(text: str, name: str) -> Iterator[Finding]:
    for run in _RUN.finditer(text):
        if run.end() - run.start() >= SHORTEST:
            for card in _cards_in(text, name, list(_GROUP.finditer(text, *run.span()))):
                yield from _with_its_code(text, card)


def _find_loosely_grouped(text: str, name: str) -> Iterator[Finding]:
    for run in _LOOSELY_GROUPED.finditer(text):
        groups = re.split(_LOOSE_GAP, run[0])
        is_usual = len(groups) == 1 or tuple(map(len, groups)) in _USUAL_GROUPS
        is_a_series = len(set(groups)) == len(groups) > 1 and len({group[:2] for group in groups}) == 1
        is_spaced = run[0].replace(" ", "").isdecimal() and len(groups) > 1  # `_find_numbers` judges these
        if is_usual and not (is_a_series or is_spaced) and _is_issued(digits_of("".join(groups))):
            yield from _with_its_code(text, Finding(*run.span(), CARD))


def _with_its_code(text: str, card: Finding) -> Iterator[Finding]:
    yield card
    if (code := _CODE_BESIDE.match(text, card.end)) and code.lastgroup:
        yield Finding(*code.span(code.lastgroup), SECURITY_CODE)


def _cards_in(text: str, name: str, groups: Sequence[re.Match[str]]) -> Iterator[Finding]:
    """A run of digits may hold a card after a quantity, or before a date or a second card."""
    first, follows_card = 0, False
    while first < len(groups):
        taken = (
            _groups_of_card(text, name, groups[first : first + LONGEST])
            if _may_start(groups, first, follows_card)
            else 0
        )
        if taken:
            yield Finding(groups[first].start(), groups[first + taken - 1].end(), CARD)
        first, follows_card = first + max(taken, 1), bool(taken)


def _may_start(groups: Sequence[re.Match[str]], first: int, follows_card: bool) -> bool:
    """Not midway through a longer number in even groups. One group before a card's four may be an order's number."""
    if first == 0 or follows_card or not len(groups[first - 1][0]) == len(groups[first][0]) <= 4:
        return True
    if first > 1 or len(groups) < 5:
        return False
    return len(groups) == 5 or bool(
        _CODE_BESIDE.match(groups[4].string, groups[4].end())
        or _EXPIRY_NEXT.match(groups[4].string, groups[4].end())
    )


def _groups_of_card(text: str, name: str, groups: Sequence[re.Match[str]]) -> int:
    """How many of these, from the first, are a card's number. Zero if none are."""
    start = groups[0].start()
    before = f"{name} {text[max(0, start - _CONTEXT) : start]}"
    is_called_a_card = bool(_CALLED_A_CARD.search(before)) and not is_another_card(before)
    if not is_called_a_card and _JOINED_BEFORE.search(before[-12:]):
        return 0
    lengths: tuple[int, ...] = ()
    mistyped = 0
    for group in groups:
        lengths += (len(group[0]),)
        if sum(lengths) > LONGEST:
            break
        is_usual = len(lengths) == 1 or lengths in _USUAL_GROUPS
        if sum(lengths) < SHORTEST or not (is_usual or is_called_a_card):
            continue
        after = text[group.end() : group.end() + _CONTEXT]
        is_valid = _is_issued(digits_of(text[start : group.end()]))
        if is_valid and (is_called_a_card or not _is_another_number(before, after, len(lengths))):
            return len(lengths)
        if is_called_a_card and (is_usual or not mistyped) and may_be_mistyped(text[start : group.end()]):
            mistyped = len(lengths)  # with one digit wrong, it still gives the card away
    return mistyped


def is_another_card(words: str) -> bool:
    """They end with the name of a card that nobody pays with."""
    return bool(_NOT_FOR_PAYING.search(words))


def may_be_mistyped(number: str) -> bool:
    """For what is called a card. In four groups of four, the wrong digit may be the first."""
    digits, lengths = digits_of(number), [len(group) for group in _GROUP.findall(number)]
    is_like_a_card = bool(_ISSUERS_PREFIX.match(digits)) or lengths == [4, 4, 4, 4]
    return bool(_RUN.fullmatch(number)) and SHORTEST <= len(digits) <= LONGEST and is_like_a_card


def _is_issued(digits: str) -> bool:
    return bool(_ISSUED.fullmatch(digits)) and luhn.is_valid(digits)


def _is_another_number(before: str, after: str, group_count: int) -> bool:
    """One in ten long numbers passes the check. Where there is doubt, it is taken for a card."""
    if _JOINED_AFTER.match(after):
        return True
    if group_count > 1:
        return False
    if _DECIMALS.match(after):
        return True
    is_for_paying = _ABOUT_PAYING.search(f"{before} {after}") or _EXPIRY_NEXT.match(after)
    return bool(_CALLED_OTHERWISE.search(before)) and not is_for_paying


def _find_codes(text: str, name: str) -> Iterator[Finding]:
    if re.search(_CODE_FIELD, name) and re.fullmatch(r"\d{3,4}", text):
        yield Finding(0, len(text), SECURITY_CODE)
    for match in _NAMED_CODE.finditer(text):
        yield Finding(*match.span(1), SECURITY_CODE)


_DIGIT = "[0-9０-９٠-٩۰-۹०-९]"
_ESCAPED = r"\\u(?i:ff1|06[6f]|096)|[0-9]{4}\\+(?:t|u(?i:00a0|20|2212|3000|ff0))"
_GAP_HINT = r"(?:[\s\pZ\v\x1c-\x1f\x85,/+]|%[02][0A-F]|\\+(?:[nrtf/]|u[0-9a-fA-F]{4}))+"
FINDERS = (
    Finder(Kind.CARD, rf"{_DIGIT}(?:[{_SEPARATORS}]*{_DIGIT}){{{SHORTEST - 1}}}|{_ESCAPED}", _find_numbers),
    Finder(
        Kind.CARD,
        rf"{_DIGIT}{{4}}(?:{_GAP_HINT}{_DIGIT}{{4,6}}){{2}}|%[23][0ACD]{_DIGIT}{{15}}",
        _find_loosely_grouped,
    ),
    Finder(Kind.CARD, rf"(?i:{_CODE_WORDS}|{_ON_THE_BACK}|card[ _-]?code)", _find_codes, _CODE_FIELD),
)
