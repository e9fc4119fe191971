"""What a reviewer types may hold a customer's card or password too."""

from typing import TypeVar

from approvals.arguments import masker_for
from approvals.models import Approval
from naturali.turns.masking import keep_values

T = TypeVar("T")


def mask_reviewers_words(item: Approval, words: T) -> T:
    """An edit or a reason, which the tool or the agent is to get.

    Call it before the item is locked, as it may lock the item's turn.
    """
    masked = masker_for(item).mask(words)
    if item.generation and not item.is_proposal:
        keep_values(item.generation)
    return masked
