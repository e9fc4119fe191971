"""Forgetting the real values behind turns' stand-ins, once nothing can need them."""

from django.db.models import Exists, OuterRef, Q

from approvals.models import Approval, Origin, Status
from naturali.core import clock
from naturali.masking.models import NOTHING_KEPT
from naturali.turns.models import Generation
from naturali.turns.pipeline.begin import IDLE_LIMIT

# As long as a turn may wait for its caller, who may also be slow to fetch a reply or to go on with the chat.
KEPT_FOR = IDLE_LIMIT


def forget_values_of_turns() -> None:
    """A held call is checked again when it is released, and the agent is then told of it."""
    now = clock.now()
    cutoff = now - KEPT_FOR
    may_yet_run = Q(status__in=[Status.PENDING, Status.APPROVED], released_at=None, outcome="")
    is_news = Q(resolved_at__gt=cutoff) | Q(released_at__gt=cutoff)
    held = Approval.objects.filter((may_yet_run & Q(expires_at__gt=now)) | is_news, origin=Origin.TOOL_CALL)
    over = Generation.objects.filter(kept_since__isnull=False, changed_at__lte=cutoff)
    unneeded = over.exclude(status__in=Generation.OPEN).filter(
        ~Exists(held.filter(generation=OuterRef("pk")))
    )
    unneeded.update(**NOTHING_KEPT)
