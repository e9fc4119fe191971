"""What waits for whoever asks. The list, its tab and the sidebar all need it, so a request works it out once."""

from functools import cached_property

from approvals.models import ApprovalQuerySet
from approvals.selectors import count_waiting, list_awaiting
from naturali.core.actor import Actor, Can
from naturali.web.pages import PageRequest


class OwnItems:
    def __init__(self, actor: Actor) -> None:
        self._actor = actor

    @cached_property
    def awaiting(self) -> ApprovalQuerySet:
        return list_awaiting(self._actor)

    @cached_property
    def count(self) -> int:
        """A viewer decides nothing, and is shown all that waits."""
        if self._actor.can(Can.REVIEW):
            return self.awaiting.count()
        return count_waiting(self._actor.project_id)


def own_items(request: PageRequest) -> OwnItems:
    """A view that decides an item asks only afterwards."""
    own: OwnItems = vars(request).setdefault("own_items", OwnItems(request.actor))
    return own
