from collections.abc import Iterable

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.erasure import Erasure, Footprint, footprints_in
from naturali.core.hooks import Hooks
from wiki.kinds.fields import Holds
from wiki.models import ProceduralRule, RuleAnswer, RuleCase, Space
from wiki.selectors.tools import budgets_fixed_arguments, limited_arguments
from wiki.services import erasing, signals, upkeep


class WikiHooks(Hooks):
    def before_agent_is_deleted(self, actor: Actor, agent_id: str) -> None:
        upkeep.deactivate_agent_rules(actor=actor, agent_id=agent_id)

    def before_project_is_deleted(self, actor: Actor) -> None:
        upkeep.release_global_rules(actor=actor)

    def after_member_is_changed(self, actor: Actor, user_id: str) -> None:
        signals.review_reviewers(actor.project_id)

    def after_address_is_changed(self, actor: Actor, old_email: str, email: str) -> None:
        upkeep.rename_reviewer(actor=actor, old_email=old_email, email=email)

    def find_end_user(self, actor: Actor, end_user: str) -> Iterable[Footprint]:
        yield from footprints_in(visible(Space, actor), end_user)
        yield from footprints_in(ProceduralRule.with_deleted.filter(project_id=actor.project_id), end_user)
        yield from footprints_in(visible(RuleCase, actor), end_user)
        yield from footprints_in(visible(RuleAnswer, actor), end_user)

    def erase_end_user(self, erasure: Erasure) -> None:
        erasure.signal_ids = erasing.erase_end_user(
            **erasure.owner, approval_ids=erasure.approval_ids, drawn_rule_ids=erasure.drawn_rule_ids
        )
        erasure.limited_arguments = limited_arguments(erasure.project_id, Holds.COUNTED_BY)
        erasure.limited_arguments |= budgets_fixed_arguments(erasure.project_id)
        erasure.summed_arguments = limited_arguments(erasure.project_id, Holds.SUMMED)
