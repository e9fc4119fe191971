"""A request that has ended is not shown as waiting, in its trace or on its rule's page."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps

from approvals.models import Approval
from approvals.services.decisions import approve
from approvals.services.expiry import expire_overdue
from naturali.core import clock
from naturali.projects.services.erasing import erase_end_user
from wiki.models import Firing
from wiki.services.rules import update_rule
from wiki.services.tallies import fold_firings

REFUND = ("issue_refund", {"order_id": "A1", "amount": 5})
ENDINGS = {
    "expired": "Nobody decided in time.",
    "approved": "Owner had approved it, but it never ran.",
    "overtaken": "No longer needed",
    "erased": "It ended before anybody decided it.",
}


@pytest.fixture
def rule(add_rule):
    return add_rule("Ask first", {"type": "tool", "tools": ["issue_refund"]}, mode="approve")


@pytest.fixture
def held(rule, play, project):
    turn = play(end_user="ana")
    turn.call(*REFUND), turn.reply()
    fold_firings(project.id)
    return Firing.objects.get()


@pytest.fixture
def end(held, rule, play, actor):
    def end(fate):
        if fate == "approved":
            approve(actor=actor, approval_id=held.approval_id)
        if fate == "overtaken":
            update_rule(actor=actor, rule_id=rule.id, fields={"status": "inactive"})
            assert play(end_user="ana").call(*REFUND).made
        elif fate == "erased":
            erase_end_user(actor=actor, end_user="ana")
        else:
            with clock.starting_at(clock.now() + timedelta(days=30)):
                expire_overdue()

    return end


@pytest.mark.parametrize(
    ("fate", "evidence"), [("expired", "expired before"), ("overtaken", "No longer needed"), ("erased", "")]
)
def test_its_firing_is_unchecked_and_says_why(fate, evidence, end, held, rule, project, api, read):
    pages = [f"traces/{held.generation.trace_id}", f"rules/{rule.id}"]
    assert all("Awaits a decision" in read(page) for page in pages)
    end(fate)
    held.refresh_from_db()
    assert held.verdict == "unchecked" and evidence in held.evidence
    assert not any("Awaits a decision" in read(page) for page in pages)
    fold_firings(project.id)
    figures = api.get(f"rules/{rule.id}/stats")
    assert (figures["fired"], figures["unchecked"]) == (1, 1)


@pytest.mark.parametrize("fate", ENDINGS)
def test_the_trace_and_the_card_say_how_it_ended(fate, end, held, read):
    end(fate)
    for page in (read(f"traces/{held.generation.trace_id}", step=2), read(f"approvals/{held.approval_id}")):
        assert [name for name, words in ENDINGS.items() if words in page] == [fate]


@pytest.mark.parametrize(("status", "verdict"), [("expired", "unchecked"), ("pending", "")])
def test_upgrading_closes_the_firings_of_requests_that_had_expired(status, verdict, held):
    Approval.objects.update(status=status)
    import_module("approvals.migrations.0007_close_firings_of_expired_holds").close_firings(apps, None)
    assert Firing.objects.get().verdict == verdict
