"""Keys and tokens by their shape, and passwords by the words or the address around them."""

import re
from collections.abc import Iterator

from naturali.masking.kinds import KEY, PASSWORD, Finder, Finding, Kind

_PREFIXES = (
    r"nat_sk_|sk-|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|whsec_|npm_|pypi-"
    r"|shp(?:at|ss)_|gsk_|ya29\.|SG\."
)
_KEY = re.compile(
    rf"""
    (?:(?<![A-Za-z0-9_+-])|(?<=\\n))
    (?: (?P<prefixed>(?:{_PREFIXES})(?=[\w.-]{{0,200}}\d)[\w-]{{12,}}+(?:\.[\w-]{{20,}}+)?)
      | (?P<of_fixed_length>(?:(?:AKIA|ASIA)[0-9A-Z]{{16}}|AIza[\w-]{{35}})(?![\w+/-]))
      | (?P<web_token>eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]++)
      | [Bb]earer\ (?P<bearer>(?=[\w.~+/-]{{0,200}}\d)[\w.~+/-]{{11,}}[\w~+/-]=*)
      | [Aa]uthorization:\ Basic\ (?P<basic>[A-Za-z0-9+/]{{8,}}+=*) )
    """,
    re.VERBOSE | re.ASCII,
)
# One that was pasted without its last line ends with its last long run of Base64.
_PRIVATE_KEY = re.compile(
    r"""-----BEGIN[A-Z ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-*+
    (?: (?:[^-]|-(?!----)){0,16000}+-----END[A-Z ]{0,30}-----
      | (?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{16,}+)*+ )""",
    re.VERBOSE,
)

# Of a header or of a query's parameter.
CREDENTIAL_NAME = (
    r"[\w.-]{0,40}(?:auth\w{0,20}|key|token|secret|password|pwd|cookie|credentials?|sig|signature)"
)
# Each alternative's one group is the credential. Braces belong to a tool's arguments and secrets.
IN_ADDRESS = re.compile(
    r"(?<=://)(?P<login>[^/?#{}]+)(?=@)"
    rf"|[?&](?:{CREDENTIAL_NAME})=(?P<parameter>[^&#{{}}]+)(?=[&#]|$)"
    r"|(?<!/)[/=](?=[\w%-]*\d)([\w%=-]{24,})(?=[/?&#]|$)",  # a long token, such as ends an incoming webhook
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"://[^\s\"'<>]{1,2000}")
SHORTEST_IN_ADDRESS = 8

_PASSWORD_WORDS = (
    r"pass(?:[ ]?word|wort|code|phrase|wd)|pwd?|pin|otp|contraseña|mot[ ]de[ ]passe|senha|(?:seed|recovery)[ ]phrase"
    r"|(?:security|verification|recovery|backup|one-time|2fa|access)[ ]code"
    r"|(?:door|gate|entry|alarm|safe|lock|lockbox|unlock)[ ](?:code|combination)"
)
_KEY_WORDS = r"token|secret|(?:api|access|private|secret|licen[cs]e)[ _-]?key"
_NAMED = re.compile(
    rf"""
    (?<![^\W_]) (?: {_PASSWORD_WORDS} | (?!secret\ [a-z]{{1,20}}\ is)(?P<key>{_KEY_WORDS}) )\b
    (?:\ (?:number|code))? (?:\ \([^()]{{1,40}}\))?
    (?P<link> (?:\ (?:for|to|on|of|at)(?:\ [^\s,;:.?!]{{1,40}}(?:\.\w{{2,10}})?){{1,4}}?)?
              (?: ["'*]{{0,2}}[ \t]{{0,4}}[:=：]\**[ \t]{{0,4}}
                | (?:\ (?:is|was|will\ be|ist|est|es|é|to\ be|to)|['’]s)(?:\ now)?:?\s{{1,4}} )
            | ,?[ ]{{1,4}}(?:[-–—][ ]{{1,4}})? )
    (?: ["'“‘`](?P<quoted>[^\s"'”’`][^\n"'”’`]{{0,199}})["'”’`](?!\w)
      | (?=["'“‘`]?(?P<value>[^\s"'”’`]{{1,2000}})(?P<more_words>(?:\ [a-z]{{3,12}}\b){{3,23}})?) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAMED_AFTERWARDS = re.compile(
    r"""(?<!\S)["'“‘`]?(?P<value>[^\s"'“”‘’`]{3,128}+)(?P<quote>["'”’`]?)\ (?:is|as|was)\ (?:[\w'’-]{1,20}\ ){0,3}?
        (?:pass(?:word|code|phrase)|pin)\b(?=[^\w\n]{0,4}(?:$|\n)|[.,;]|\ (?:for|to|on)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
# "The password is wrong" tells of a secret without telling it.
_STATE = re.compile(
    r"""[a-z]+(?:ed|ing|ly|ble)|(?i:still|sent|reset|lost|stolen|forgotten|unknown|case-sensitive|their|cannot
    |different|also|just|very|never|always|about|that|this|what|your|mine|same|only|already|gone|from|with|being
    |been|there|here|none|null|true|false|string|empty|blank|hidden|written|shown|given|more|less|somewhere|some
    |does|will|would|should|must|have|like|either|please|optional|mandatory|necessary|required|expired|locked)""",
    re.VERBOSE,
)
_QUALITY = re.compile(
    r"wrong|incorrect|correct|invalid|valid|weak|strong|long|short|broken|right|fine|good|okay|safe|secure|easy"
    r"|hard|simple|complex|private|secret|personal|confidential|important|unique|temporary|active|ready|useless"
)
_SMALL_WORD = re.compile(r"\b(?:and|but|the|you|not|for|can|was|are|has|that|this|with|when|now|again)\b")
_COUNT = re.compile(
    r"\d{1,3}(?:st|nd|rd|th|x|-[a-z]+| ?digits?)|\d{1,2}(?:[-–/:.]\d{1,4})+|#\d+"
)  # 3rd, 6-digit, 8-12
_PLACEHOLDER = re.compile(r"[*•xX.…_-]+|[<\[{$].*[>\]}]|\$[A-Z_]+|https?://.*")
_CLAUSE_END = re.compile(r"[ \t]{0,4}(?:$|[\n\"'.,;!?)])| (?:and|but|so|if|please|thanks|can|for)\b")
_DIGITS_AFTER = re.compile(r" \d{3,8}(?=[ .]{0,2}(?:$|\n))")
_WEAK_LINKS = ("", "to")

_PASSWORD_FIELD = r"\b(?:pass(?:word|code|phrase|wd)|pwd|pin|otp)$"
_KEY_FIELD = (
    r"\b(?:secret|(?:api|access|private|secret) ?key|(?:access|refresh|auth|api|bearer|session) token)$"
)
_NO_SECRET_FIELD = re.compile(r"^(?:has|is|needs?|requires?|forgot|show|use)\b")


def _find_keys(text: str, name: str) -> Iterator[Finding]:
    for match in _KEY.finditer(text):
        yield Finding(*match.span(match.lastgroup or 0), KEY)
    for match in _PRIVATE_KEY.finditer(text):
        yield Finding(*match.span(), KEY)


def _find_in_addresses(text: str, name: str) -> Iterator[Finding]:
    """A long token alone is not enough here: most are the ids of pages."""
    for address in _ADDRESS.finditer(text):
        end = address.start() + len(address[0].rstrip(".,;)"))
        for match in IN_ADDRESS.finditer(text, address.start(), end):
            user, _, password = (match["login"] or "").partition(":")
            parameter = match["parameter"] or ""
            if password and not _PLACEHOLDER.fullmatch(password):
                yield Finding(match.start() + len(user) + 1, match.end(), PASSWORD)
            elif len(parameter) >= SHORTEST_IN_ADDRESS and _has_digit(parameter):
                yield Finding(*match.span("parameter"), KEY)


def _find_named(text: str, name: str) -> Iterator[Finding]:
    if label := _label_of_field(text, name):
        yield Finding(0, len(text), label)
        return
    for match in _NAMED.finditer(text):
        if span := _secret_in(match):
            yield Finding(*span, KEY if match["key"] else PASSWORD)
    for match in _NAMED_AFTERWARDS.finditer(text):
        if match["quote"] or looks_secret(match["value"]):
            yield Finding(*match.span("value"), PASSWORD)


def _label_of_field(text: str, name: str) -> str:
    if len(text) < 3 or _NO_SECRET_FIELD.match(name) or _PLACEHOLDER.fullmatch(text):
        return ""
    if re.search(_KEY_FIELD, name):
        return KEY
    is_password = re.search(_PASSWORD_FIELD, name) and (_has_digit(text) or not name.endswith("pin"))
    return PASSWORD if is_password else ""


def _secret_in(match: re.Match[str]) -> tuple[int, int] | None:
    is_weakly_linked = match["link"].strip(" ,-–—") in _WEAK_LINKS
    if quoted := match["quoted"]:
        is_a_message = is_weakly_linked and " " in quoted
        return None if is_a_message or _PLACEHOLDER.fullmatch(quoted) else match.span("quoted")
    value = match["value"].rstrip(".,;)")
    if match["link"] == "=":
        value = value.partition("&")[0]
    start, end = match.start("value"), match.start("value") + len(value)
    if _PLACEHOLDER.fullmatch(value):
        return None
    if looks_secret(value):
        is_a_figure = match["key"] and is_weakly_linked and len(value) < 8  # as in "token 1500"
        return None if is_a_figure else (start, end)
    word = value.rstrip("!?:")
    if is_weakly_linked or len(word) < 4 or _STATE.fullmatch(word) or _COUNT.fullmatch(word):
        return None
    if match["more_words"] and _is_passphrase(match):
        return start, match.end("more_words")
    if digits := _DIGITS_AFTER.match(match.string, end):  # as in "john 1234"
        return start, digits.end()
    is_told = not word.isalpha() or _CLAUSE_END.match(match.string, end)
    return (start, end) if is_told and not _QUALITY.fullmatch(word.lower()) else None


def _is_passphrase(match: re.Match[str]) -> bool:
    """As in "long winter river stone". A dozen words after "seed phrase" may include small ones."""
    is_seed = "phrase" in match[0].lower() and len(match["more_words"].split()) >= 11
    return is_seed or not _SMALL_WORD.search(match["more_words"])


def looks_secret(value: str) -> bool:
    return len(value) >= 3 and _has_digit(value) and not _COUNT.fullmatch(value)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


_START = r"(?:\b|_|\\[nrt]|\\u[0-9a-fA-F]{4})"  # of a word, which may follow one of JSON's escapes
FINDERS = (
    Finder(
        Kind.CREDENTIAL,
        rf"{_START}(?:{_PREFIXES}|AKIA|ASIA|AIza|eyJ|[Bb]earer )[\w.~+/-]{{8}}|: Basic |PRIVATE KEY",
        _find_keys,
    ),
    Finder(Kind.CREDENTIAL, r":\\?/\\?/[^\s\"]*[@=]", _find_in_addresses),
    Finder(
        Kind.CREDENTIAL,
        rf"(?i:{_START}(?:{_PASSWORD_WORDS}|{_KEY_WORDS}|contrase)(?:[^a-z]|$))"
        r"|(?:Pass[a-z]+|Pwd|Pin|PIN|Otp|OTP|Token|Secret|Key)\\*\"",
        _find_named,
        f"{_PASSWORD_FIELD}|{_KEY_FIELD}",
    ),
)
