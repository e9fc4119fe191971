"""What can be masked, and what a finder reports."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    CARD = "card"
    CREDENTIAL = "credential"
    IBAN = "iban"
    NATIONAL_ID = "national_id"
    EMAIL = "email"
    PHONE = "phone"


KINDS = {
    Kind.CARD.value: "Card numbers and their security codes",
    Kind.CREDENTIAL.value: "Passwords, keys and tokens",
    Kind.IBAN.value: "IBANs",
    Kind.NATIONAL_ID.value: "National ids",
    Kind.EMAIL.value: "Email addresses",
    Kind.PHONE.value: "Phone numbers",
}


def default_kinds() -> list[str]:
    return [Kind.CARD.value, Kind.CREDENTIAL.value]


# What a stand-in calls its value.
CARD, SECURITY_CODE, PASSWORD, KEY = "card", "security code", "password", "key"
IBAN, NATIONAL_ID, EMAIL, PHONE = "IBAN", "national id", "email", "phone"
LABELS = (CARD, SECURITY_CODE, PASSWORD, KEY, IBAN, NATIONAL_ID, EMAIL, PHONE)
STAND_IN = re.compile(
    rf"\[(?P<label>{'|'.join(LABELS)})(?: ending \d{{4}})? #(?P<fingerprint>[a-z2-7]{{8}})(?:\.[a-z2-7]{{4}})?\]"
)


WORD_START = r"(?:\b|_|\\[nrt]|\\u[0-9a-fA-F]{4})"  # for hints: a word may follow one of JSON's escapes


class Finding(NamedTuple):
    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Finder:
    kind: Kind
    hint: str  # for RE2: it matches every text in which `find` may succeed, also as JSON escapes that text
    find: Callable[[str, str], Iterator[Finding]]  # given a text, and the words of its field's name
    names: str = ""  # a pattern for the names of fields that are read whatever `hint` says
