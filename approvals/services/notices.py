from approvals.decision_notices import notified_states
from approvals.models import Approval
from approvals.selectors import customer_has_items
from naturali.core import clock
from naturali.turns.turn import Turn


def mark_told(turn: Turn) -> None:
    """For a turn that has completed: after one that failed, the next is told instead."""
    if not customer_has_items(turn):
        return
    for state in notified_states(turn):
        # An item whose state has changed since does not match, so the next turn is told of the change.
        Approval.objects.filter(**state).update(told_at=clock.now())
