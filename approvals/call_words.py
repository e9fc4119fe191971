"""A tool call in plain words: `refund(order_id=7, amount=20)` reads "refund 20 for order 7"."""

from collections.abc import Mapping
from typing import Any

from naturali.core.text import shorten
from wiki.parsing.words import words

# After these the object is new ("a refund"); after the others it exists already ("the address").
_MAKING = words(
    "add apply book buy create give grant issue make offer open place post request schedule send start "
    "submit write"
)
_ACTING = words(
    "approve archive ban block call cancel change charge check close delete deploy disable edit email enable "
    "escalate exchange execute export extend fetch find get list lookup merge modify move pay publish read "
    "refund remember remove replace reset return revoke run search set share ship suspend transfer unlock "
    "update upgrade waive"
)
_VERBS = {*_MAKING, *_ACTING}
_MASS_NOUNS = {"access", "cash", "credit", "data", "feedback", "money", "to"}
_AMOUNTS = ("amount", "total", "price", "sum")
_RECIPIENTS = ("to", "recipient")
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_PEOPLE = ("user", "customer", "account")
_ACRONYMS = ("id", "url", "sku")
_VALUE_LENGTH = 40


def describe_call(name: str, arguments: Any) -> str:
    values = arguments if isinstance(arguments, Mapping) else {}
    parts = [word.lower() for word in words(name)]
    start = next((i for i, word in enumerate(parts) if word in _VERBS), None)
    kind, identifier = _subject(values, parts)
    if start is None:
        return f"use {name}" + (f" for {kind} {identifier}" if kind else "")
    verb, noun = parts[start].replace("lookup", "look up"), parts[start + 1 :]
    names_subject = bool(kind) and " ".join(noun).endswith(kind)
    amount = _amount(values)
    phrases = [
        verb,
        f"{' '.join(noun)} {identifier}" if names_subject else _with_article(verb, noun),
        f"of {amount}" if amount and noun else amount,
        next((f"to {_plain(values[key])}" for key in _RECIPIENTS if _plain(values.get(key))), ""),
        f"for {kind} {identifier}" if kind and not names_subject else "",
        f"in {' '.join(parts[:start])}" if start else "",
    ]
    return " ".join(filter(None, phrases))


def label(argument: str) -> str:
    """`order_id` as "Order ID"."""
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in map(str.lower, words(argument)))
    return text[:1].upper() + text[1:] or argument


def _with_article(verb: str, noun: list[str]) -> str:
    if not noun or noun[0] == "to":
        return " ".join(noun)
    if verb in _MAKING and (noun[-1] in _MASS_NOUNS or noun[-1].endswith("s")):
        return " ".join(noun)
    article = "the" if verb not in _MAKING else "an" if noun[0][0] in "aeio" else "a"
    return " ".join([article, *noun])


def _subject(values: Mapping[str, Any], tool_words: list[str]) -> tuple[str, str]:
    """What the call is about: ("order", "1042") for `order_id`. The card names the customer already."""
    found = []
    for key, value in values.items():
        *kind, last = [word.lower() for word in words(key)] or [""]
        if kind and last in ("id", "number") and _plain(value):
            rank = (kind[-1] not in tool_words, kind[-1] in _PEOPLE, len(kind))
            found.append((rank, (" ".join(kind), _plain(value))))
    return min(found)[1] if found else ("", "")


def _amount(values: Mapping[str, Any]) -> str:
    """A currency is named only where the call names it."""
    for key, value in values.items():
        name, _, unit = key.lower().partition("_")
        if (unit or name) in ("percent", "percentage") and type(value) in (int, float):
            return f"{value}%"
        if name in _AMOUNTS and type(value) in (int, float) and unit.upper() in ("", *_SYMBOLS):
            return _money(value, unit.upper() or _plain(values.get("currency")).upper())
    return ""


def _money(amount: float, currency: str) -> str:
    is_in_cents = isinstance(amount, float) and round(amount, 2) == amount
    figure = f"{amount:,.2f}".removesuffix(".00") if is_in_cents else f"{amount:,}"
    return f"{_SYMBOLS[currency]}{figure}" if currency in _SYMBOLS else f"{figure} {currency}".strip()


def _plain(value: Any) -> str:
    return shorten(str(value), _VALUE_LENGTH) if type(value) in (str, int) else ""
