"""Who is acting, and what each role may do."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal, Self

from django.db import models

from naturali.core.errors import Forbidden


class Role(models.TextChoices):
    """In rising order. `agent` is for keys only and stands beside the ladder: see `GRANTS`."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    AGENT = "agent"
    MEMBER = "member"
    ADMIN = "admin"
    OWNER = "owner"


PEOPLE_ROLES = [role for role in Role if role != Role.AGENT]


class Can(Enum):
    """A permission. Its value completes the sentence "Your role may not …"."""

    READ_OUTCOME = "read the outcome of turns"
    READ = "read this"
    REVIEW = "review an agent's work"
    RUN = "run turns"
    MANAGE = "change this; ask a member of the project"
    ADMINISTER = "do this; ask an admin of the project"
    OWN = "do this; ask the project's owner"


_VIEWER = frozenset({Can.READ_OUTCOME, Can.READ})
_MEMBER = _VIEWER | {Can.REVIEW, Can.RUN, Can.MANAGE}
GRANTS: dict[str, frozenset[Can]] = {
    Role.VIEWER: _VIEWER,
    Role.REVIEWER: _VIEWER | {Can.REVIEW},
    Role.AGENT: frozenset({Can.READ_OUTCOME, Can.RUN}),
    Role.MEMBER: _MEMBER,
    Role.ADMIN: _MEMBER | {Can.ADMINISTER},
    Role.OWNER: frozenset(Can),
}


def may_grant(own_role: str, role: str) -> bool:
    return Can.ADMINISTER in GRANTS[own_role] and GRANTS[role] <= GRANTS[own_role]


ActorKind = Literal["user", "api_key", "agent", "plugin", "system"]


@dataclass(frozen=True, slots=True)
class Actor:
    """A person, key, agent, plugin or named part of Naturali, acting within one project."""

    kind: ActorKind
    id: str
    name: str
    project_id: str
    role: str
    is_superadmin: bool = False
    agent_ids: frozenset[str] | None = None  # of a limited key; `naturali.core.access` holds it to them
    key_id: str = ""  # of the account key or project key that they act through

    @classmethod
    def system(cls, project_id: str, name: str = "Naturali") -> Self:
        """For background work, whose permission was checked when it was set up."""
        return cls("system", "system", name, project_id, Role.ADMIN)

    def can(self, need: Can) -> bool:
        return need in GRANTS[self.role]

    def acts_for(self, agent_id: str | None) -> bool:
        return self.agent_ids is None or agent_id in self.agent_ids

    def require(self, need: Can) -> None:
        if not self.can(need):
            raise Forbidden(f"Your role ({self.role}) may not {need.value}.")

    def require_superadmin(self, what: str) -> None:
        if not self.is_superadmin:
            raise Forbidden(f"Only a superadmin may {what}.")

    def require_at_least(self, role: str) -> None:
        """Nobody grants, changes or removes a role above their own."""
        if not may_grant(self.role, role):
            raise Forbidden(f"The role {role} is above your own ({self.role}).")
