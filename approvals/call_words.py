"""A tool call in plain words: `refund(order_id=7, amount=20)` reads "refund 20 for order 7"."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.utils.text import capfirst

from naturali.core.text import shorten
from wiki.engine.records.names import parts_of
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
    "update upgrade waive assign confirm renew reschedule restore release reserve reject decline deny "
    "accept activate deactivate reactivate amend adjust authorize authorise downgrade freeze unfreeze lock "
    "notify pause resume reopen resolve reassign rebook reimburse reverse terminate verify void withdraw"
)
_VERBS = {*_MAKING, *_ACTING}
_PARTICLES = {"off", "out", "up"}
_MASS_NOUNS = {"access", "cash", "credit", "data", "feedback", "money", "to"}
_AMOUNTS = ("amount", "total", "price", "sum")
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_PEOPLE = ("user", "customer", "account")
_ACRONYMS = {"id": "ID", "ids": "IDs", "url": "URL", "sku": "SKU"}
_VALUE_LENGTH = 40


class _Subject(NamedTuple):
    """What a call is about: ("order", "1042") for `order_id`."""

    kind: str
    identifier: str


def describe_call(name: str, arguments: Any) -> str:
    values = arguments if isinstance(arguments, Mapping) else {}
    tool_words = _lower_words(name)
    subject = _find_subject(values, tool_words)
    for place, word in enumerate(tool_words):
        if word in _VERBS:
            return _describe_deed(word, tool_words[place + 1 :], values, subject, system=tool_words[:place])
    if subject:
        return f"use {name} for {subject.kind} {subject.identifier}"
    return f"use {name}"


def label(argument: str) -> str:
    """`order_id` as "Order ID"."""
    spelled = [_ACRONYMS.get(word, word) for word in parts_of(argument)]
    return capfirst(" ".join(spelled)) or argument


def _describe_deed(
    verb: str, noun: list[str], values: Mapping[str, Any], subject: _Subject | None, system: list[str]
) -> str:
    """The words of `stripe_create_refund` are a system, a verb and a noun."""
    phrases = [verb.replace("lookup", "look up")]
    if noun and noun[0] in _PARTICLES:
        phrases, noun = [*phrases, noun[0]], noun[1:]
    if subject and " ".join(noun).endswith(subject.kind):
        phrases += [*noun, subject.identifier]
        subject = None
    elif noun:
        phrases.append(_with_article(verb, noun))
    if amount := _find_amount(values):
        phrases.append(f"of {amount}" if noun else amount)
    if recipient := _find_recipient(values):
        phrases.append(f"to {recipient}")
    if subject:
        phrases.append(f"for {subject.kind} {subject.identifier}")
    if system:
        phrases += ["in", *system]
    return " ".join(phrases)


def _with_article(verb: str, noun: list[str]) -> str:
    phrase = " ".join(noun)
    if noun[0] == "to":
        return phrase
    if verb not in _MAKING:
        return f"the {phrase}"
    if noun[-1] in _MASS_NOUNS or phrase.endswith("s"):
        return phrase
    if phrase[0] in "aeio":
        return f"an {phrase}"
    return f"a {phrase}"


def _find_subject(values: Mapping[str, Any], tool_words: list[str]) -> _Subject | None:
    """Best is what the tool's name mentions. A person comes last, as the card names the customer already."""
    ranked = []
    for key, value in values.items():
        key_words = _lower_words(key)
        is_identifier = len(key_words) > 1 and key_words[-1] in ("id", "number")
        if is_identifier and _plain(value):
            kind = key_words[:-1]
            rank = (kind[-1] not in tool_words, kind[-1] in _PEOPLE, len(kind))
            ranked.append((rank, _Subject(" ".join(kind), _plain(value))))
    if not ranked:
        return None
    _, best = min(ranked)
    return best


def _find_recipient(values: Mapping[str, Any]) -> str:
    return _plain(values.get("to")) or _plain(values.get("recipient"))


def _find_amount(values: Mapping[str, Any]) -> str:
    """A currency is named only where the call names it."""
    for key, value in values.items():
        if type(value) not in (int, float):
            continue
        name, _, unit = key.lower().partition("_")
        if (unit or name) in ("percent", "percentage"):
            return f"{value}%"
        if name in _AMOUNTS and unit.upper() in ("", *_SYMBOLS):
            currency = unit or _plain(values.get("currency"))
            return _money(value, currency.upper())
    return ""


def _money(amount: float, currency: str) -> str:
    figure = f"{amount:,}"
    if isinstance(amount, float) and round(amount, 2) == amount:  # whole cents
        figure = f"{amount:,.2f}".removesuffix(".00")
    if currency in _SYMBOLS:
        return f"{_SYMBOLS[currency]}{figure}"
    return f"{figure} {currency}".strip()


def _plain(value: Any) -> str:
    if type(value) not in (str, int):
        return ""
    return shorten(str(value), _VALUE_LENGTH)


def _lower_words(name: str) -> list[str]:
    return [word.lower() for word in words(name)]
