"""How an app hears of a change that is made in an app below it. `settings.NATURALI_HOOKS` lists the classes, in order.

Every hook runs in the transaction of the service that calls it, and may refuse the change with a `ServiceError`.
"""

from collections.abc import Iterable
from functools import cache

from django.conf import settings
from django.utils.module_loading import import_string

from naturali.core.actor import Actor
from naturali.core.db import Fields
from naturali.core.erasure import Erasure, Footprint


class Hooks:
    """An app overrides what concerns it, in its `hooks.py`."""

    def check_agent(self, actor: Actor, fields: Fields) -> None:
        """These fields of an agent are being saved."""

    def before_agent_is_deleted(self, actor: Actor, agent_id: str) -> None: ...

    def before_project_is_deleted(self, actor: Actor) -> None: ...

    def after_member_is_changed(self, actor: Actor, user_id: str) -> None:
        """Someone has another role, or has left the project."""

    def after_address_is_changed(self, actor: Actor, old_email: str, email: str) -> None:
        """That of a member of the project."""

    def after_rule_is_added(self, actor: Actor, rule_id: str) -> None:
        """A procedural rule. A change of its status calls neither this nor the next."""

    def after_review_is_changed(self, actor: Actor, rule_id: str, successor_id: str = "") -> None:
        """A rule in mode `approve` says something else about who decides, or such a rule has superseded it."""

    def before_rule_is_removed(self, actor: Actor, rule_id: str) -> None: ...

    def find_end_user(self, actor: Actor, end_user: str) -> Iterable[Footprint]:
        """A footprint for each tenant under which this app stores anything of that name."""
        return ()

    def prepare_erasure(self, erasure: Erasure) -> None:
        """Note on `erasure` what other apps will need. Runs in reverse order, before any app erases."""

    def erase_end_user(self, erasure: Erasure) -> None:
        """Delete or blank their words. Their turns are marked as erased, and can be read until the last hook."""


@cache
def all_hooks() -> tuple[Hooks, ...]:
    return tuple(import_string(path)() for path in settings.NATURALI_HOOKS)
