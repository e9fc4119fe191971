"""Roles that follow a provider's groups. A member has the higher of that role and any given by hand."""

import logging
from collections.abc import Collection
from dataclasses import replace

from naturali.core.actor import Actor, Role
from naturali.core.single_sign_on import GroupRole, SingleSignOn
from naturali.projects.audit import record_event
from naturali.projects.models import Membership, Project, User
from naturali.projects.services import members

logger = logging.getLogger(__name__)


def follow_groups(config: SingleSignOn, user: User, groups: Collection[str]) -> None:
    if not config.group_roles:  # a setting that went missing must not cost everyone their roles and keys
        return
    given = config.roles_for(groups)
    earlier = user.memberships.exclude(group="").values_list("project_id", flat=True)
    for project_id in sorted({*given, *earlier}):  # one order, as each is locked
        if Project.objects.select_for_update(no_key=True).filter(pk=project_id).first():
            _follow_in_project(_actor_in(project_id), user, given.get(project_id))


def warn_of_missing_projects(config: SingleSignOn, groups: Collection[str]) -> None:
    named = set(config.roles_for(groups))
    for project_id in sorted(named - set(Project.objects.filter(pk__in=named).values_list("pk", flat=True))):
        logger.warning("NATURALI_OIDC_GROUPS names the project %s, which does not exist.", project_id)


def _actor_in(project_id: str) -> Actor:
    return replace(Actor.system(project_id, "Single sign-on"), role=Role.OWNER)


def _follow_in_project(actor: Actor, user: User, given: GroupRole | None) -> None:
    membership = user.memberships.filter(project_id=actor.project_id).first()
    if membership is None:
        if given:
            _add(actor, user, given)
        return
    by_hand = membership.role_by_hand if membership.group else membership.role
    if given and (not by_hand or members.is_demotion(given.role, by_hand)):
        _set(actor, membership, given.role, group=given.group, role_by_hand=by_hand)
    elif by_hand:
        _set(actor, membership, by_hand, group="", role_by_hand="")
    else:
        members.end_membership(actor, membership, cause={"lost_group": membership.group})
    if not members.has_owner(actor.project_id):
        logger.warning("The project %s has no owner. A superadmin can name one.", actor.project_id)


def _add(actor: Actor, user: User, given: GroupRole) -> None:
    Membership.objects.create(project_id=actor.project_id, user=user, role=given.role, group=given.group)
    record_event(actor, "member.added", user, role=given.role, group=given.group)


def _set(actor: Actor, membership: Membership, role: str, *, group: str, role_by_hand: str) -> None:
    cause = {"group": group}
    if members.is_demotion(membership.role, role) and membership.group != group:
        cause["lost_group"] = membership.group
    membership.group, membership.role_by_hand = group, role_by_hand
    membership.save(update_fields=["group", "role_by_hand"])
    if role != membership.role:
        members.set_role(actor, membership, role, cause=cause)
