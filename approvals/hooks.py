from collections.abc import Iterable

from approvals.models import Approval
from approvals.services import answers, erasing, reviews
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.erasure import Erasure, Footprint, footprints_in
from naturali.core.hooks import Hooks


class ApprovalsHooks(Hooks):
    def after_review_is_changed(self, actor: Actor, rule_id: str, successor_id: str = "") -> None:
        reviews.reroute_waiting(rule_id, successor_id)

    def after_member_is_changed(self, actor: Actor, user_id: str) -> None:
        reviews.ask_in_place_of(actor.project_id, user_id)

    def find_end_user(self, actor: Actor, end_user: str) -> Iterable[Footprint]:
        return footprints_in(visible(Approval, actor), end_user)

    def prepare_erasure(self, erasure: Erasure) -> None:
        erasure.approval_ids = erasing.items_of(**erasure.owner)
        erasure.drawn_rule_ids = erasing.rules_drawn_from(erasure.approval_ids, **erasure.owner)

    def erase_end_user(self, erasure: Erasure) -> None:
        erasing.forget_schemas(erasure.project_id, erasure.sketched_schemas)
        interrupted = answers.waiting_among(erasure.approval_ids)
        erasing.erase_items(erasure.approval_ids)
        for item in interrupted:
            answers.propose_again(item)
        erasing.erase_flags(**erasure.owner)
        erasure.rules_to_review = erasing.remaining_rules(erasure.drawn_rule_ids)
