"""What the operator has said about the OpenID Connect provider. It is `settings.NATURALI_OIDC`."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from naturali.core.actor import GRANTS


@dataclass(frozen=True)
class GroupRole:
    """The members of a provider's group have this role in this project."""

    group: str
    project_id: str
    role: str


@dataclass(frozen=True, kw_only=True)
class SingleSignOn:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str
    scopes: tuple[str, ...]
    domains: frozenset[str]
    trusts_domains: bool  # an address in them counts as verified where the provider does not say
    group_roles: tuple[GroupRole, ...]
    groups_claim: str
    groups_separator: str
    session_lifetime: timedelta
    key_lifetime: timedelta | None  # of account keys, from their holder's last sign-in

    @property
    def is_google(self) -> bool:
        return self.issuer == "https://accounts.google.com"

    def lists_domain_of(self, email: str) -> bool:
        return email.rpartition("@")[2] in self.domains

    def roles_for(self, groups: Collection[str]) -> dict[str, GroupRole]:
        """The highest role that these groups give in each project, by its id."""
        held = [each for each in self.group_roles if each.group in groups]
        lowest_first = sorted(held, key=lambda each: len(GRANTS[each.role]))
        return {each.project_id: each for each in lowest_first}
