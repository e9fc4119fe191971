"""What is not kept, whatever a model or a handler answers."""

import re
import unicodedata

from memory.decision import lexicon
from memory.decision.statement import read
from naturali.core.errors import Invalid

CREDENTIAL = "It holds a password, key or card number."
ECHO = "Only the assistant said it."
JUNK = "It is not a fact about the user."

_LONG_NUMBER = re.compile(r"(?<![\w+])\d(?:[ .\u2010-\u2015-]?\d){12,}")
_CARD_NUMBER = re.compile(r"(?!3[^47]\d{13}$)[2-6]\d{12,18}")  # a phone's IMEI passes the Luhn check too
_CARD_WORD = re.compile(r"\b(?:card|visa|mastercard|amex)\b", re.IGNORECASE)
_KEY = re.compile(
    r"""
      \b(?:nat_sk_|[sr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hf_|AIza|whsec_)(?=[\w-]*\d)[\w-]{12,}
    | \b(?:AKIA|ASIA)[0-9A-Z]{16}\b
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+
    | -----BEGIN[A-Z ]*PRIVATE\ KEY
    | \b[Bb]earer\ (?=\S*\d)[\w.~+/-]{12,}
    | ://[^\s/:@]+:[^\s/@]+@
    """,
    re.VERBOSE,
)
_NAMED_SECRET = re.compile(
    r"""
    \b(?: pass(?:word|wort|code|phrase|wd) | pwd? | pin | cv[vc]2? | otp | token | secret(?!\ [a-z]+\ is)
        | contraseña | mot\ de\ passe | senha | (?:seed|recovery)\ phrase
        | (?:api|access|private|secret|licen[cs]e)[ _-]?key
        | (?:security|verification|recovery|backup|one-time|2fa|access)\ code
        | (?:door|gate|entry|alarm|safe|lock|lockbox|unlock)\ (?:code|combination) )\b
    (?:\ (?:number|code))? (?:\ \([^()]{1,40}\))?
    (?P<link> (?:\ (?:for|to|on|of|at)(?:\ [^\s,;:]+){1,4}?)?
              (?: \s*[:=]\s* | \ (?:is|was|will\ be|ist|est|es|é|to)(?:\ now)?:?\s+ )
            | ,?\s+(?:[-–—]\s+)? )
    (?P<quote>["'“‘`]?)(?P<value>[^\s"'”’`]+)(?=(?P<more_words>(?:\ [a-z]{4,}){3})?)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SECRET_FIRST = re.compile(
    r"""(?<!\S)["'“‘`]?(?P<value>[^\s"'“”‘’`]{3,128})(?P<quote>["'”’`]?)\ (?:is|as|was)\ (?:[\w'’-]+\ ){0,3}?
        (?:pass(?:word|code|phrase)|pin)\b(?=\W*$|\ (?:for|to|on)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
# "The password is wrong" tells of a secret without telling it.
_STATE = re.compile(
    r"[a-z]+(?:ed|ing|ly)|still|sent|reset|lost|stolen|forgotten|unknown|case-sensitive|their|cannot|different"
)
_QUALITY = re.compile(r"wrong|incorrect|correct|invalid|valid|weak|strong|long|short|broken")
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_WEAK_LINKS = ("", "to")
_ABOUT_THE_CHAT = re.compile(
    r"""(?:the\ )?(?:
        assistant\b(?!\ manager)
      | (?:user|customer)\ (?:is\ )?
        (?:greet|thank|sa(?:id|ys|ying)\ ["“']?(?:hi|hello|thanks?|bye|goodbye|ok)\b)
      | (?:user|assistant):
      | (?:there\ (?:is|are)\ )?no\ (?:\w+\ )?(?:facts?|information)\b
      | (?:none|n/a|hi|hello|thanks|thank\ you|ok|okay)\W*$
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_MAX_COMPARED_LENGTH = 20_000


def refuse_credential(fact: str, source: str) -> None:
    if holds_credential(fact, source):
        raise Invalid(CREDENTIAL, code="MEMORY_HOLDS_CREDENTIAL")


def without_credentials(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not holds_credential(f"{key}: {value}")}


def holds_credential(text: str, source: str = "") -> bool:
    """`source` is the turn: a secret that it names is known however the fact words it."""
    text = unicodedata.normalize("NFKC", text)
    words = set(re.findall(r"""[^\s"'“”‘’`]*[^\s"'“”‘’`.,;]""", text))
    repeats_one = any(value in words and not value.isalpha() for value in _secret_values(source))
    return repeats_one or bool(_secret_values(text) or _KEY.search(text) or _holds_card_number(text))


def is_junk(fact: str) -> bool:
    """A remark on the conversation, a question, or a stray word such as "User"."""
    return bool(_ABOUT_THE_CHAT.match(fact)) or fact.endswith(("?", "？")) or not _words(fact)


def is_echo(fact: str, user_text: str, reply: str) -> bool:
    """Its words come from the reply and none from the user, as when an agent repeats what it recalled."""
    return share_words(fact, reply) and not share_words(fact, user_text)


def share_words(one: str, other: str) -> bool:
    return not _words(one).isdisjoint(_words(other))


def _words(text: str) -> set[str]:
    tokens = read(text[:_MAX_COMPARED_LENGTH]).claim
    topical = (
        token for token in tokens if token.lower not in lexicon.ROLES and token.lower not in lexicon.PRONOUNS
    )
    # The first letters, so that "allergy" meets "allergic"; the key, so that "two" meets "2".
    return {form for token in topical for form in (token.key.casefold(), token.lower[:5])}


def _secret_values(text: str) -> list[str]:
    after = [match for match in _NAMED_SECRET.finditer(text) if _looks_secret(match) or _is_spelt_out(match)]
    before = [match for match in _SECRET_FIRST.finditer(text) if _looks_secret(match)]
    return [_value(match) for match in after + before]


def _value(match: re.Match[str]) -> str:
    return match["value"].rstrip(".,;")


def _looks_secret(match: re.Match[str]) -> bool:
    value = _value(match)
    has_digit = any(character.isdigit() for character in value) and not _ORDINAL.fullmatch(value)
    return bool(match["quote"]) or (len(value) >= 3 and has_digit)


def _is_spelt_out(match: re.Match[str]) -> bool:
    """As in "The password is sunflower", or "…is long winter river stone"."""
    value = _value(match)
    link = match["link"].strip(" ,-–—\n")
    if link in _WEAK_LINKS or len(value) < 4 or _STATE.fullmatch(value):
        return False
    return bool(match["more_words"]) or not _QUALITY.fullmatch(value.lower())


def _holds_card_number(text: str) -> bool:
    runs = _LONG_NUMBER.findall(text)
    if runs and _CARD_WORD.search(text):
        return True
    numbers = (number for run in runs for number in _leading_numbers(run))
    return any(_CARD_NUMBER.fullmatch(number) and _passes_luhn(number) for number in numbers)


def _leading_numbers(run: str) -> list[str]:
    """An expiry date or a security code may follow the number."""
    groups = re.findall(r"\d+", run)
    fewest = max(len(groups) - 3, 1)
    return ["".join(groups[:count]) for count in range(fewest, len(groups) + 1)]


def _passes_luhn(digits: str) -> bool:
    """Every second digit from the right is doubled, and then all the digits must add up to a multiple of ten."""
    total = 0
    for place, digit in enumerate(reversed(digits)):
        value = int(digit)
        if place % 2:
            value *= 2
        total += value // 10 + value % 10
    return total % 10 == 0
