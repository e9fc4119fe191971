"""A secret that is typed alone, after the agent has asked for it."""

import re
from collections.abc import Collection

from naturali.masking import cards
from naturali.masking.kinds import CARD, PASSWORD, SECURITY_CODE, Kind
from naturali.masking.secret_values import is_pin, is_placeholder, looks_secret

_LONGEST = 100
_ASKS_FOR = re.compile(
    r"\b(?:what|which|enter|provide|give|type|send|tell|share|confirm|need|have|and|choose|pick|create|set|repeat)\b"
    r"[^.?!\n]{0,40}?\b(?:(?P<code>cv[vc]2?|security code|digits on the back)|(?P<card>card number)"
    r"|(?P<password>pass(?:word|code|phrase))|(?P<pin>pin))\b(?! reset)",
    re.IGNORECASE,
)
_ANSWER = re.compile(
    r"""(?:(?:ok(?:ay)?|sure|yes|yeah)[,.!]?\ )?
    (?:(?:it['’]?s|it\ is|that['’]s|make\ it|(?:let['’]s\ |please\ )?(?:use|try|go\ with)
       |set\ it\ to|i['’]d\ like):?\ )?
    ["“]?(?P<value>\d[\d\ .-]{11,30}\d|\S{3,64}?)["”]?(?:,?\ (?:please|thanks|thank\ you)!?)?\.?""",
    re.VERBOSE | re.IGNORECASE,
)


def bare_answer(text: str) -> str:
    """The one word or number of a message such as "It's Cedar#4417". Empty for any other message."""
    match = _ANSWER.fullmatch(text.strip()) if len(text) <= _LONGEST else None
    return match["value"] if match and looks_secret(match["value"]) else ""


def label_of_answer(question: str, value: str, kinds: Collection[str]) -> str:
    """Empty unless the question asks for a secret of these kinds, and the value may be that."""
    question = question[-400:]
    for asked in _ASKS_FOR.finditer(question):
        if Kind.CARD in kinds and asked["code"] and re.fullmatch(r"\d{3,4}", value):
            return SECURITY_CODE
        is_for_paying = asked["card"] and not cards.is_another_card(question[: asked.end()])
        if Kind.CARD in kinds and is_for_paying and cards.may_be_mistyped(value):
            return CARD
        is_for_logging_in = asked["password"] or (asked["pin"] and value[0].isdigit())
        is_told = (asked["pin"] and is_pin(value)) or (is_for_logging_in and _may_be_password(value))
        if Kind.CREDENTIAL in kinds and is_told:
            return PASSWORD
    return ""


def _may_be_password(value: str) -> bool:
    return not (" " in value or is_placeholder(value) or re.search(r"@\w+\.", value))
