"""From a provider's claims to a person. Providers differ in which claims they send, where, and in what type."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from naturali.core.errors import Forbidden
from naturali.core.models import NAME_LENGTH
from naturali.core.single_sign_on import SingleSignOn
from naturali.core.text import clean_text, shorten

Claims = Mapping[str, Any]

SUBJECT_LENGTH = 255  # the standard's limit
EMAIL_LENGTH = 254
_VERIFIED_CLAIMS = ("email_verified", "xms_edov")  # the second is Microsoft Entra's
_GMAIL = ("@gmail.com", "@googlemail.com")


@dataclass(frozen=True)
class Person:
    """Someone whom the provider has signed in, with an address that it has verified."""

    issuer: str
    subject: str
    email: str
    name: str
    groups: list[str]  # only those that give a role


def is_complete(config: SingleSignOn, claims: Claims) -> bool:
    """Whether the ID token says enough, so that userinfo need not be asked."""
    lacks_groups = bool(config.group_roles) and _find(claims, config.groups_claim) is None
    return bool(_address_in(claims)) and _verdict_in(claims) is not None and not lacks_groups


def read_person(config: SingleSignOn, id_token: Claims, userinfo: Claims) -> Person:
    claims = _merge(id_token, userinfo)
    return Person(
        issuer=config.issuer,
        subject=_subject(id_token),
        email=_verified_address(config, claims),
        name=shorten(clean_text(_text(claims.get("name"))), NAME_LENGTH),
        groups=_groups(config, claims),
    )


def _merge(id_token: Claims, userinfo: Claims) -> Claims:
    """The ID token wins. A source that names no address, or another, says nothing of the one that counts."""
    address = _address_in(id_token) or _address_in(userinfo)
    merged: dict[str, Any] = {}
    for source in (userinfo, id_token):
        left_out = () if _address_in(source) == address else _VERIFIED_CLAIMS
        merged |= {
            name: value for name, value in source.items() if name not in left_out and value not in (None, "")
        }
    return merged


def _subject(id_token: Claims) -> str:
    subject = _text(id_token.get("sub"))
    if not subject or len(subject) > SUBJECT_LENGTH or subject != clean_text(subject):
        raise Forbidden("The provider did not say who you are: its claim “sub” cannot be used.")
    return subject


def _verified_address(config: SingleSignOn, claims: Claims) -> str:
    email = _address_in(claims)
    if not _is_address(email):
        raise Forbidden(
            "The provider sent no usable email address for you. Ask its administrator to add one."
        )
    is_verified = _verdict_in(claims)
    if is_verified is None and not (config.trusts_domains and config.lists_domain_of(email)):
        raise Forbidden(
            f"The provider did not say whether {email} is verified. Tell whoever runs this server."
        )
    if is_verified is False:
        raise Forbidden(f"The provider has not verified {email}. Verify it there, and try again.")
    # A personal Google account can be opened under a company's address, and stays "verified" after leaving.
    if config.is_google and not (claims.get("hd") or email.endswith(_GMAIL)):
        raise Forbidden(f"{email} is a personal Google account. Use a Google Workspace or Gmail account.")
    return email


def _address_in(claims: Claims) -> str:
    """Only ASCII is lowered: the Kelvin sign would become a k, and so somebody else's address."""
    email = _text(claims.get("email")).strip()
    if email.isascii():
        return email.lower()
    return email


def _is_address(email: str) -> bool:
    try:
        validate_email(email)
    except ValidationError:
        return False
    return email.isascii() and len(email) <= EMAIL_LENGTH


def _verdict_in(claims: Claims) -> bool | None:
    for name in _VERIFIED_CLAIMS:
        if claims.get(name) is not None:
            return str(claims[name]).lower() in ("true", "1")
    return None


def _groups(config: SingleSignOn, claims: Claims) -> list[str]:
    """A missing claim means no groups, as many providers leave an empty one out."""
    if not config.group_roles:
        return []
    sent = _find(claims, config.groups_claim)
    if sent is None and _find(claims, f"_claim_names.{config.groups_claim}"):
        raise Forbidden(
            "You are in more groups than the provider will list. "
            "Ask its administrator to send only the groups that are assigned to this application."
        )
    names = _names_in(sent, config.groups_separator)
    return sorted({each.group for each in config.group_roles if each.group in names})


def _names_in(sent: Any, separator: str) -> set[str]:
    if isinstance(sent, list | dict):  # an object has the names as its keys
        return {str(name) for name in sent}
    if sent is None:
        return set()
    if separator:
        return {name.strip() for name in str(sent).split(separator)}
    return {str(sent)}


def _find(claims: Any, name: str) -> Any:
    """A claim by its whole name, which may be a URL, or else by a path such as `realm_access.roles`."""
    if not isinstance(claims, Mapping):
        return None
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    return _find(claims.get(first), rest)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return ""
