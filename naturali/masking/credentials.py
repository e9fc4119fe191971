"""Keys and tokens by their shape, and credentials by their place in an address."""

import re
from collections.abc import Iterator

from naturali.core.text import has_digit
from naturali.masking.field_names import words_of
from naturali.masking.kinds import KEY, PASSWORD, WORD_START, Finder, Finding, Kind
from naturali.masking.secret_values import is_placeholder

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
_ARTICLE_NUMBER = re.compile(r"sk(?:-(?:[A-Za-z]{1,12}|\d{1,8}|[A-Za-z\d]{1,4})){2,}")  # sk-red-large-00123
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
SHORTEST_BARE_KEY = 16  # `?key=` also names parcels and records

# Narrower than CREDENTIAL_NAME, which may hide too much of a tool's address at no cost.
_SECRET_PARAMETER = re.compile(
    r"(?:token|secret|password|pwd|cookie|credentials?|\bsig|signature|\bo?auth(?:orization|entication| ?code)?"
    r"|(?:api|access|secret|private|auth|app|client|session|subscription|licen[cs]e) ?key)$"
)
OF_A_PAGE = r"(?:page|paging|pagination|next|continuation|cursor|sync)[ _-]?"  # before "token"


def _find_keys(text: str, name: str) -> Iterator[Finding]:
    for match in _KEY.finditer(text):
        if not _ARTICLE_NUMBER.fullmatch(match[0]):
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
            if password and not is_placeholder(password):
                yield Finding(match.start() + len(user) + 1, match.end(), PASSWORD)
            elif parameter and _is_secret_parameter(words_of(match[0].partition("=")[0]), parameter):
                yield Finding(*match.span("parameter"), KEY)


def _is_secret_parameter(name: str, value: str) -> bool:
    if not has_digit(value) or is_placeholder(value) or re.search(rf"{OF_A_PAGE}token$", name):
        return False
    if name == "key":
        return len(value) >= SHORTEST_BARE_KEY
    return len(value) >= SHORTEST_IN_ADDRESS and bool(_SECRET_PARAMETER.search(name))


FINDERS = (
    Finder(
        Kind.CREDENTIAL,
        rf"{WORD_START}(?:{_PREFIXES}|AKIA|ASIA|AIza|eyJ|[Bb]earer )[\w.~+/-]{{8}}|: Basic |PRIVATE KEY",
        _find_keys,
    ),
    Finder(Kind.CREDENTIAL, r":\\?/\\?/[^\s\"]*[@=]", _find_in_addresses),
)
