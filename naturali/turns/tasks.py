from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import transaction

from naturali.core import clock
from naturali.core.errors import ServiceError
from naturali.jobs.leases import LEASE
from naturali.jobs.registry import Queue, job
from naturali.masking.masker import unseal
from naturali.turns.hosted.runner import run_turn
from naturali.turns.hosted.sending import CUT_OFF
from naturali.turns.models import Generation
from naturali.turns.parts.sweeping import release_parts
from naturali.turns.pipeline import fail_turn, take_result
from naturali.turns.pipeline.remasking import mask_other_turns
from naturali.turns.turn import Turn


@job("turns.run_hosted", queue=Queue.URGENT)
def run_hosted_turn(generation_id: str) -> None:
    """A turn may already have called tools, so it never reruns: if its worker dies, its lease lapses."""
    waiting = Generation.objects.filter(pk=generation_id, status=Generation.Status.IN_PROGRESS, claimed=False)
    if waiting.update(claimed=True, expires_at=clock.now() + LEASE):
        with suppress(ServiceError):  # saved on the turn, where its caller looks
            run_turn(Turn.load(generation_id))


@job("turns.release_parts")
def release_busy_parts(project_id: str, part_ids: list[str]) -> None:
    """Those that another transaction held when their turns let go of them."""
    release_parts(project_id, map(UUID, part_ids))


@job("turns.mask_other_turns")
def mask_late_found_values(project_id: str, generation_ids: list[str], sealed_values: str) -> None:
    mask_other_turns(project_id, generation_ids, unseal(sealed_values))


@job("turns.fail_abandoned", queue=Queue.URGENT, every=timedelta(seconds=15))
def fail_abandoned_turns() -> None:
    for generation in Generation.objects.filter(expires_at__lt=clock.now()).order_by("expires_at")[:500]:
        _fail_if_abandoned(Turn(generation))


@transaction.atomic
def _fail_if_abandoned(turn: Turn) -> None:
    turn.lock()  # it may have been resumed or renewed since it was listed
    generation = turn.generation
    if generation.expires_at is None or generation.expires_at >= clock.now():
        return
    we_were_sending = generation.door_traits.runs_tools and generation.status == Generation.Status.IN_PROGRESS
    message = (
        "Nothing more was heard of this turn: its caller went away, or the server stopped while running it."
    )
    fail_turn(turn, message, finish_reason="abandoned")
    if we_were_sending:
        for attempt in turn.awaited_calls:
            take_result(turn, attempt, CUT_OFF)
