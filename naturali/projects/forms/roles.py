from collections.abc import Iterable

from naturali.core.actor import Actor, Role, may_grant

ROLE_HINTS: dict[str, str] = {
    Role.VIEWER: "Reads everything and changes nothing.",
    Role.REVIEWER: "Decides held actions, corrects verdicts and saves rejections as rules.",
    Role.AGENT: "Runs turns. It cannot decide an approval or edit a rule.",
    Role.MEMBER: "Reviews, and manages agents, rules and memory.",
    Role.ADMIN: "Does what a member does, and manages people, keys, secrets and providers.",
    Role.OWNER: "May do everything, and delete the project.",
}


def grantable_roles(actor: Actor, roles: Iterable[Role]) -> list[tuple[str, str]]:
    return [(role.value, role.label) for role in roles if may_grant(actor.role, role)]
