"""The people who review in a project."""

from collections.abc import Iterable
from dataclasses import dataclass

from naturali.core.actor import GRANTS, Can, Role
from naturali.projects.models import ApiKey, Membership, User

_REVIEWING_ROLES = [role for role, grants in GRANTS.items() if Can.REVIEW in grants]


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    name: str
    email: str
    role: str

    def has_role(self, role: str) -> bool:
        """Or a higher one."""
        return GRANTS[role] <= GRANTS[self.role]


def reviewers_in(project_id: str) -> list[Person]:
    """Those who have joined and may review, in the order of joining."""
    joined = Membership.objects.filter(project_id=project_id, is_pending=False, role__in=_REVIEWING_ROLES)
    return [_person(each.user, each.role) for each in joined.select_related("user").order_by("pk")]


def superadmins_among(user_ids: Iterable[str]) -> list[Person]:
    """They act as owners in every project, members or not."""
    return [_person(user, Role.OWNER) for user in User.objects.filter(pk__in=user_ids, is_superadmin=True)]


def key_exists(key_id: str) -> bool:
    return ApiKey.objects.filter(pk=key_id).exists()


def _person(user: User, role: str) -> Person:
    if user.is_superadmin:
        role = Role.OWNER
    return Person(user.id, str(user), user.email, role)
