import pytest

from approvals.models import Approval
from approvals.services.decisions import approve, cancel_approval
from approvals.services.releases import claim, release_approval
from naturali.core.errors import ServiceError
from tests.support.concurrency import race

REFUND = {"order_id": "A1", "amount": 90}
WHY = {"reason": "She found the parcel"}


@pytest.mark.parametrize("is_approved", [False, True])
def test_an_agents_key_cancels_a_call_that_has_not_run(hold, actor, api, agent_api, play, is_approved):
    item = hold()
    if is_approved:
        approve(actor=actor, approval_id=item.id)
    cancelled = agent_api.post(f"approvals/{item.id}/cancel", WHY)
    assert (cancelled["status"], cancelled["resolution_reason"]) == ("cancelled", WHY["reason"])
    assert [each["id"] for each in api.get("approvals?status=cancelled")["data"]] == [item.id]
    for action in ("release", "approve"):
        api.post(f"approvals/{item.id}/{action}", expect=409)

    turn = play(end_user="ana")
    assert "was cancelled" in turn.instructions and WHY["reason"] not in turn.instructions
    assert WHY["reason"] in turn.turn.transcript.context
    assert turn.call("issue_refund", REFUND).decision == "pending_approval"


def test_the_retry_of_a_cancelled_call_is_refused(play, ask_first, agent_api):
    turn = play(end_user="ana")
    agent_api.post(f"approvals/{turn.gate('issue_refund', REFUND, id='c1').approval_id}/cancel", WHY)
    refused = turn.gate("issue_refund", REFUND, id="c1")
    assert refused.decision == "block" and WHY["reason"] in refused.reason


def test_it_takes_a_reason_and_comes_too_late_for_a_released_or_ended_item(hold, actor, api):
    def refusal(item, body=WHY, expect=409):
        return api.post(f"approvals/{item.id}/cancel", body, expect=expect)["error"]["code"]

    released, rejected = approve(actor=actor, approval_id=hold(1).id), hold(2)
    assert refusal(released, {}, 400) == "APPROVAL_REASON_REQUIRED"
    api.post(f"approvals/{released.id}/release")
    api.post(f"approvals/{rejected.id}/reject", WHY)
    assert (refusal(released), refusal(rejected)) == (
        "APPROVAL_ALREADY_RELEASED",
        "APPROVAL_ALREADY_RESOLVED",
    )


@pytest.mark.django_db(transaction=True)
def test_of_a_cancellation_and_a_release_that_race_one_wins(hold, actor):
    for amount in range(5):
        item = approve(actor=actor, approval_id=hold(amount).id)
        ends = race(
            lambda id=item.id: cancel_approval(actor=actor, approval_id=id, **WHY),
            lambda id=item.id: release_approval(actor=actor, approval_id=id),
        )
        assert sum(isinstance(end, ServiceError) for end in ends) == 1
        item = Approval.objects.get(pk=item.pk)
        assert (item.status == "cancelled") != bool(item.released_at)


@pytest.mark.parametrize("ending", ["release", "cancel"])
def test_a_claim_on_an_item_that_has_ended_since_it_was_read_loses(hold, actor, api, ending):
    """Every door also takes a lock first, so no race between them comes this far."""
    stale = approve(actor=actor, approval_id=hold().id)
    api.post(f"approvals/{stale.id}/{ending}", WHY if ending == "cancel" else None)
    released_at = Approval.objects.get().released_at
    assert stale.awaits_release and not claim(stale, stale.attempt)
    assert Approval.objects.get().released_at == released_at
