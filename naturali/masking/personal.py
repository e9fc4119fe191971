"""The kinds that a project may add: IBANs, national ids, email addresses and phone numbers."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import phonenumbers
from stdnum import iban, numdb
from stdnum.br import cpf
from stdnum.ca import sin
from stdnum.cn import ric
from stdnum.de import idnr
from stdnum.es import dni, nie
from stdnum.fr import nir
from stdnum.in_ import aadhaar
from stdnum.it import codicefiscale
from stdnum.nl import bsn
from stdnum.pl import pesel
from stdnum.se import personnummer
from stdnum.us import ssn

from naturali.masking.kinds import EMAIL, IBAN, NATIONAL_ID, PHONE, Finder, Finding, Kind

_CONTEXT = 40  # characters before a number in which words may say what it is

_IBAN_START = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{2})\d\d")


def _find_ibans(text: str, name: str) -> Iterator[Finding]:
    for start in _IBAN_START.finditer(text):
        shape = _shape_of_iban(start[1].upper())
        match = shape and shape.match(text, start.start())
        if match and iban.is_valid(match[0], check_country=False):
            yield Finding(*match.span(), IBAN)


@cache
def _shape_of_iban(country: str) -> re.Pattern[str] | None:
    """The words after one look like more of its groups, so its country has to say how long it is."""
    structure = numdb.get("iban").info(country)[0][1].get("bban")  # such as "8!n10!n"
    if not structure:
        return None
    length = sum(map(int, re.findall(r"\d+", structure)))
    return re.compile(rf"\w{{4}}(?:[ \u00a0-]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])")


class _NationalId(NamedTuple):
    is_valid: Callable[[str], bool]
    shape: str
    words: str = ""  # one of which must come before a shape that other numbers have too


_NATIONAL_IDS = (
    _NationalId(ssn.is_valid, r"\d{3}-\d\d-\d{4}"),
    _NationalId(ssn.is_valid, r"\d{3} ?\d\d ?\d{4}", "ssn|social security"),
    _NationalId(sin.is_valid, r"\d{3}[ -]?\d{3}[ -]?\d{3}", "sin|social insurance"),
    _NationalId(cpf.is_valid, r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    _NationalId(cpf.is_valid, r"\d{11}", "cpf"),
    _NationalId(dni.is_valid, r"\d{8}-?[A-Z]"),
    _NationalId(nie.is_valid, r"[XYZ]-?\d{7}-?[A-Z]"),
    _NationalId(codicefiscale.is_valid, r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"),
    _NationalId(nir.is_valid, r"[12] ?\d\d ?\d\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d", "nir|sécu|sécurité sociale"),
    _NationalId(idnr.is_valid, r"\d\d ?\d{3} ?\d{3} ?\d{3}", r"idnr|steuer[ -]?id\w*|tax id"),
    _NationalId(bsn.is_valid, r"\d{4}\.?\d\d\.?\d{3}", "bsn|burgerservicenummer"),
    _NationalId(pesel.is_valid, r"\d{11}", "pesel"),
    _NationalId(personnummer.is_valid, r"(?:\d\d)?\d{6}-?\d{4}", "personnummer"),
    _NationalId(aadhaar.is_valid, r"\d{4} ?\d{4} ?\d{4}", "aadhaa?r"),
    _NationalId(ric.is_valid, r"\d{6}(?:19|20)\d{9}[\dX]"),
)


def _finder_of(id: _NationalId) -> Finder:
    shape = re.compile(rf"(?<![\w-]){id.shape}(?![\w-])", re.ASCII)
    words = id.words and rf"(?:{id.words}|national[ _]?id)"

    def find(text: str, name: str) -> Iterator[Finding]:
        for match in shape.finditer(text):
            if (not words or _follows(rf"\b{words}\b", match, name)) and id.is_valid(match[0]):
                yield Finding(*match.span(), NATIONAL_ID)

    hint = rf"(?i:{words}(?:[^a-z]|$|number))" if words else id.shape
    return Finder(Kind.NATIONAL_ID, hint, find, words and rf"\b{words}\b")


_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}+@(?:[^\W_][\w-]{0,62}+\.){1,8}[^\W\d_]{2,24}(?![\w-])")


def _find_emails(text: str, name: str) -> Iterator[Finding]:
    return (Finding(*match.span(), EMAIL) for match in _EMAIL.finditer(text))


_PHONE = re.compile(r"(?<![\w+.-])\+?\(?\d(?:[ \u00a0().-]{0,2}\d){6,14}(?![\w-]|\.\d)")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4}")
_PHONE_WORDS = r"(?:tele|cell)?phone|mobile|cell\b|tel\b|telefon\w*|whatsapp|(?:call|text|reach) me"
_CALLED_A_PHONE = rf"\b(?:{_PHONE_WORDS})(?:[ _](?:number|no|is|at|on)){{0,2}}\W{{0,5}}$"


def _find_phones(text: str, name: str) -> Iterator[Finding]:
    """Without its country's code a number cannot be checked, so its form or the words before it must tell."""
    for match in _PHONE.finditer(text):
        is_checkable = match[0].startswith("+") or _NORTH_AMERICAN.fullmatch(match[0])
        is_named = _follows(_CALLED_A_PHONE, match, name) and not _DATE.match(match[0])
        if is_named or (is_checkable and _is_phone_number(match[0])):
            yield Finding(*match.span(), PHONE)


def _is_phone_number(number: str) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, "US"))
    except phonenumbers.NumberParseException:
        return False


def _follows(words: str, match: re.Match[str], name: str) -> bool:
    before = match.string[max(0, match.start() - _CONTEXT) : match.start()]
    return bool(re.search(words, f"{name} {before}", re.IGNORECASE))


FINDERS = (
    Finder(Kind.IBAN, r"[A-Za-z]{2}\d\d(?:(?:[ \x{a0}-]|\\+u00a0)?[A-Za-z0-9]){11}", _find_ibans),
    *map(_finder_of, _NATIONAL_IDS),
    Finder(Kind.EMAIL, r"\S@\S", _find_emails),
    Finder(Kind.PHONE, rf"\+\(?\d|\d{{3}}[.-]\d{{4}}|(?i:{_PHONE_WORDS})", _find_phones, _CALLED_A_PHONE),
)
