from approvals.decision_notices import notified_states
from approvals.models import Approval, has_customer
from approvals.selectors import any_item_of_customer
from naturali.core import clock
from naturali.turns.turn import Turn


def mark_told(turn: Turn) -> None:
    """For a turn that has completed: after one that failed, the next is told instead."""
    if not (has_customer(turn.generation) and turn.found[any_item_of_customer(turn.generation)]):
        return
    for state in notified_states(turn):
        # An item whose state has changed since does not match, so the next turn is told of the change.
        Approval.objects.filter(**state).update(told_at=clock.now())
