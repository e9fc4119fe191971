"""Passwords, PINs and keys by the words around them, or by the name of their field."""

import re
from collections.abc import Iterator
from typing import Any

import re2

from naturali.core.text import has_digit
from naturali.masking.credentials import OF_A_PAGE
from naturali.masking.field_names import REPEATED, words_of
from naturali.masking.kinds import KEY, PASSWORD, WORD_START, Finder, Finding, Kind
from naturali.masking.secret_values import (
    is_literal,
    is_pin,
    is_placeholder,
    is_quality,
    is_state,
    looks_secret,
)
from naturali.masking.source_code import is_expression

Span = tuple[int, int]
_CONTEXT = 80  # characters before a word
_SHORTEST_TOKEN = 8  # "token 1500" and "Token: ERC20" are none

_PASSWORD_WORDS = (
    r"pass(?:[ ]?word|wort|code|phrase|wd)|pwd?|pin|otp|contraseña|mot[ ]de[ ]passe|senha|(?:seed|recovery)[ ]phrase"
    r"|(?:security|verification|recovery|backup|one-time|2fa|access)[ ]code"
    r"|(?:door|gate|entry|alarm|safe|lock|lockbox|unlock)[ ](?:code|combination)"
)
_KEY_WORDS = r"token|secret|(?:api|access|private|secret|licen[cs]e)[ _-]?key"
_IS = r"is|was|(?:will|should|would|shall|can|to)\ be"
_LONGEST_VALUE = 2000  # that is judged. The rest of a longer one is masked with it
_VALUE = rf"""[^\s"'”’`]{{1,{_LONGEST_VALUE}}}+(?:['’]\w[^\s"'”’`]{{0,200}}+){{0,4}}+"""
_REST_OF_VALUE = re.compile(r"""[^\s"'”’`]*+""")
_NAMED = re.compile(
    rf"""
    (?: (?<![^\W_]) | (?=password\w{{0,13}}["']?\ ?[:=]) | (?-i:(?<=[a-z])(?=[A-Z][a-z]{{2,9}}["']?\ ?[:=])) )
    (?P<word> {_PASSWORD_WORDS} | (?-i:(?<=_)PASS(?==)|(?<=')pass(?=':))
            | (?!secret\ [a-z]{{1,20}}\ is)(?P<key>{_KEY_WORDS}) )
    (?:_?(?:\d|confirm(?:ation)?)(?=["']?\ ?[:=]))? \b
    (?:\ (?:number|code))? (?:\ \([^()]{{1,40}}\))?
    (?P<link> (?:\ (?:for|to|on|of|at)(?:\ [^\s,;:.?!]{{1,40}}(?:\.\w{{2,10}})?){{1,4}}?)?
              (?: ["'*]{{0,2}}(?P<operator>[ \t]{{0,4}}(?:=>|:=|={{1,3}}+|[:：])\**[ \t]{{0,4}})
                  (?:(?<!=)\r?\n[ \t]{{0,8}}(?=[^\s\d]{{0,64}}\d[^\s:]{{0,64}}[ \t\r]{{0,4}}(?:$|\n)))?
                | (?:\ (?:{_IS}|ist|est|es|é|to|(?:is|was|has\ been)\ (?:set|reset|changed)\ to)|['’]s)
                  (?:\ now)?:?\s{{1,4}} )
            | ,?[ ]{{1,4}}(?:[-–—][ ]{{1,4}})? )
    (?: [bru]?(?P<quote>["'“‘`])(?P<quoted>[^\s"'”’`][^\n"'”’`]{{0,199}})["'”’`](?!\w)
      | (?=(?P<opening>["'“‘`])?(?P<value>{_VALUE})(?P<more_words>(?:\ [a-z]{{3,12}}\b){{3,23}})?) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAMED_AFTERWARDS = re.compile(
    r"""(?<!\S)["'“‘`]?(?P<value>[^\s"'“”‘’`]{3,128}+)(?P<quote>["'”’`]?)\ (?:is|as|was)\ (?:[\w'’-]{1,20}\ ){0,3}?
        (?:pass(?:word|code|phrase)|pin)\b(?=[^\w\n]{0,4}(?:$|\n)|[.,;]|\ (?:for|to|on)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_CHANGED = re.compile(
    r"\b(?:pass(?:word|code|phrase)|(?P<pin>pin))\b(?=(?P<rest>[^\n]{1,160}))", re.IGNORECASE
)
_OLD_AND_NEW = re.compile(
    rf"""\A\ from\ ["'“‘]?({_VALUE})["'”’]?\ to\ ["'“‘]?({_VALUE})
    | \b(?:new|old|current)(?:\ one)?(?:\ (?:{_IS})|:)\ ["'“‘]?({_VALUE})""",
    re.VERBOSE | re.IGNORECASE,
)
_ELEMENT = re.compile(r"<(?P<name>[\w:.-]{1,64})(?: [^<>]{0,200})?>(?P<value>[^<>\n]{3,2000})</")


def _quick(pattern: str) -> Any:
    """RE2 reads a text many times as fast as the patterns above, for text in Latin-1 and in any case."""
    options = re2.Options()
    options.encoding, options.case_sensitive = re2.Options.Encoding.LATIN1, False
    return re2.compile(pattern.encode("latin-1"), options)


# `re` takes these for another case of a letter in our words. In Latin-1, RE2 knows the cases of ASCII alone.
_OTHER_CASES = {"Ñ": "ñ", "İ": "i", "ı": "i", "ſ": "s", "\N{KELVIN SIGN}": "k"}
_TELLING_WORD = _quick(f"pass|{_PASSWORD_WORDS}|{_KEY_WORDS}")
_AFTERWARDS_HINT = _quick(r" (?:is|as|was) (?:[^ ]+ ){0,3}(?:pass(?:word|code|phrase)|pin)")
_CHANGED_HINT = _quick(r"(?:pass(?:word|code|phrase)|pin)(?: from |.*(?:new|old|current)[ :])")

_SMALL_WORD = re.compile(
    r"\b(?:and|but|the|you|not|for|can|was|are|has|that|this|with|when|now|again|her|him|his|them|their|before"
    r"|after|until|please)\b"
)
_CLAUSE_END = re.compile(r"[ \t]{0,4}(?:$|[\n\"'.,;!?)])| (?:and|but|so|if|please|thanks|can|for)\b")
_DIGITS_AFTER = re.compile(r" \d{3,8}(?=[ .]{0,2}(?:$|\n))")
_WEAK_LINKS = ("", "to")
_END_OF_ASSIGNMENT = re.compile(r"[&;|<>]|,(?=\w+=)")
_A_TOPIC = re.compile(r"\b(?:forgot(?:ten)?|lost|reset|wrong|change)[ _-]?\Z", re.IGNORECASE)
_PAGING = re.compile(rf"{OF_A_PAGE}\Z", re.IGNORECASE)
# India's postcode is called a PIN.
_POSTCODE = re.compile(r"[1-8]\d{5}")
_POSTAL_ADDRESS = re.compile(
    r"\b(?:address|road|street|nagar|marg|colony|sector|district|india|delhi|mumbai|bengaluru|bangalore|chennai"
    r"|kolkata|hyderabad|pune|ahmedabad|jaipur|lucknow|kochi|noida|gurugram|karnataka|maharashtra|kerala|gujarat"
    r"|rajasthan|punjab|haryana|bihar|odisha|assam|telangana|bengal|nadu|pradesh)\b"
    r"(?:[\s,.-]{1,3}(?-i:[A-Z\d])\w{0,20}){0,4}[\s,.(-]{1,3}\Z",
    re.IGNORECASE,
)

_PASSWORD_FIELD = (
    r"(?:pass(?:word|code|phrase|wd)|\b(?:pwd|(?P<pin>pin)|(?P<otp>otp))"
    rf"|(?:^|\b(?:user|admin|db|smtp|login|new|old) )pass){REPEATED}$"
)
_KEY_FIELD = (
    r"\b(?:secret|(?:api|access|private|secret) ?key|(?:access|refresh|auth|api|bearer|session) token)$"
)
_NO_SECRET_FIELD = re.compile(r"^(?:has|is|needs?|requires?|forgot|show|use)\b")


def _find(text: str, name: str) -> Iterator[Finding]:
    if label := _label_of_field(text, name):
        yield Finding(0, len(text), label)
        return
    letters = _as_latin_1(text)
    yield from _find_named(text, letters)
    for match in _NAMED_AFTERWARDS.finditer(text) if _AFTERWARDS_HINT.search(letters) else ():
        if (match["quote"] or looks_secret(match["value"])) and not is_placeholder(match["value"]):
            yield Finding(*match.span("value"), PASSWORD)
    for match in _ELEMENT.finditer(text):
        if label := _label_of_field(match["value"], words_of(match["name"])):
            yield Finding(*match.span("value"), label)
    if _CHANGED_HINT.search(letters):
        yield from _find_old_and_new(text)


def _as_latin_1(text: str) -> bytes:
    """A byte for each character, so that places agree."""
    for letter, plain in _OTHER_CASES.items():
        text = text.replace(letter, plain)
    return text.encode("latin-1", "replace")


def _find_named(text: str, letters: bytes) -> Iterator[Finding]:
    """`_NAMED` is slow, so it is tried only where one of its words begins."""
    position = 0
    while word := _TELLING_WORD.search(letters, position):
        match = _NAMED.match(text, word.start())
        position = match.end() if match else word.start() + 1
        if match and (span := _secret_in(match)) and _suits_its_word(match, text[slice(*span)]):
            start, end = span
            if end - start >= _LONGEST_VALUE - _CONTEXT and (rest := _REST_OF_VALUE.match(text, end)):
                end = rest.end()
                position = end - _CONTEXT  # a word before that could only tell of what is masked already
            yield Finding(start, end, KEY if match["key"] else PASSWORD)


def _label_of_field(text: str, name: str) -> str:
    field = re.search(_PASSWORD_FIELD, name)
    if not (field or re.search(_KEY_FIELD, name)):
        return ""
    if len(text) < 3 or _NO_SECRET_FIELD.match(name) or not is_literal(text):
        return ""
    if not field:
        return KEY
    is_something_else = (field["pin"] and not is_pin(text)) or (field["otp"] and not has_digit(text))
    return "" if is_something_else else PASSWORD


def _find_old_and_new(text: str) -> Iterator[Finding]:
    """As in "my password from … to …", and "… and the new one is …"."""
    for word in _CHANGED.finditer(text):
        is_secret = is_pin if word["pin"] else looks_secret
        for match in _OLD_AND_NEW.finditer(word["rest"]):
            for group, written in enumerate(match.groups(default=""), start=1):
                value, start = written.rstrip(".,;)"), word.end() + match.start(group)
                if is_secret(value) and not is_placeholder(value):
                    yield Finding(start, start + len(value), PASSWORD)


def _secret_in(match: re.Match[str]) -> Span | None:
    operator = match["operator"] or ""
    if "`" in (match["quote"], match["opening"]) and ("=" in operator or " " in (match["quoted"] or " ")):
        return None  # a shell's command, where Markdown would have one word
    if quoted := match["quoted"]:
        is_a_message = _is_weakly_linked(match) and " " in quoted
        return match.span("quoted") if is_literal(quoted) and not is_a_message else None
    value = match["value"]
    if is_placeholder(value.rstrip(".,;)")):
        return None
    if operator == "=" and not match["opening"]:
        value = _END_OF_ASSIGNMENT.split(value, maxsplit=1)[0]
    value = value.rstrip(".,;)")
    start, end = match.start("value"), match.start("value") + len(value)
    may_be_code = (operator or _is_weakly_linked(match)) and not match["opening"]
    if may_be_code and is_expression(value, operator, match.string[end : end + 1]):
        return None
    return (start, end) if looks_secret(value) else _secret_in_words(match, start, end)


def _secret_in_words(match: re.Match[str], start: int, end: int) -> Span | None:
    """Without a digit, it takes more to tell a password from the rest of a sentence."""
    word = match.string[start:end].rstrip("!?:")
    if _is_weakly_linked(match) or len(word) < 4 or is_state(word):
        return None
    if "=" in match["link"]:  # the words after it are a command
        return None if is_quality(word) else (start, end)
    if word.isalpha() and match["operator"] and _A_TOPIC.search(_before(match)):
        return None
    if match["more_words"] and _is_passphrase(match):
        return start, match.end("more_words")
    if digits := _DIGITS_AFTER.match(match.string, end):  # as in "john 1234"
        return start, digits.end()
    is_told = not word.isalpha() or _CLAUSE_END.match(match.string, end)
    return (start, end) if is_told and not is_quality(word) else None


def _suits_its_word(match: re.Match[str], value: str) -> bool:
    """The words "pin", "token" and "secret" have other meanings too."""
    word = match["word"].lower()
    if word == "pin":
        is_postcode = _POSTCODE.fullmatch(value) and _POSTAL_ADDRESS.search(_before(match))
        runs_on = value[:4].isdecimal() and not _is_weakly_linked(match)  # into the next word
        return (is_pin(value.rstrip("!?")) or runs_on) and not is_postcode
    if word == "otp":
        return has_digit(value)
    if word == "token" and _PAGING.search(_before(match)):
        return False
    return not match["key"] or _is_key(match, value)


def _is_key(match: re.Match[str], value: str) -> bool:
    word = match["word"].lower()
    if word == "token" and len(value) <= 5 and value.isupper():  # a currency
        return False
    if match["quoted"] or "=" in match["link"]:
        return True
    if has_digit(value):
        return len(value) >= _SHORTEST_TOKEN or not _is_weakly_linked(match)
    is_random = len(value) >= 2 * _SHORTEST_TOKEN and " " not in value
    return is_random or (word.endswith("key") and bool(match["operator"]))


def _is_weakly_linked(match: re.Match[str]) -> bool:
    return match["link"].strip(" ,-–—") in _WEAK_LINKS


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _CONTEXT) : match.start()]


def _is_passphrase(match: re.Match[str]) -> bool:
    """As in "long winter river stone". A dozen words after "seed phrase" may include small ones."""
    is_seed = "phrase" in match[0].lower() and len(match["more_words"].split()) >= 11
    return is_seed or not _SMALL_WORD.search(match["more_words"])


FINDERS = (
    Finder(
        Kind.CREDENTIAL,
        rf"(?i:{WORD_START}(?:{_PASSWORD_WORDS}|{_KEY_WORDS}|contrase)(?:[^a-z]|$|confirm|repeat|again|new|old)"
        r"|pass(?:word|code|phrase|wd)|pass(?:[_-]?(?:[0-9]|confirm|repeat|again|new|old)|\\*\"|['>=]| [^<>]*>))"
        r"|(?:Pass[a-z]*|Pwd?|Pin|PIN|Otp|OTP|Token|Secret|Key|Senha)"
        r"(?i:[_-]?(?:[0-9]|confirm|confirmation|repeat|again|new|old))?(?:\\*[\"'>]| ?[:=]| [^<>]*>)",
        _find,
        f"{_PASSWORD_FIELD}|{_KEY_FIELD}",
    ),
)
