from datetime import timedelta

import pytest

from approvals.briefing.likeness import arguments_likeness
from approvals.briefing.precedents import precedents_of
from approvals.services.decisions import approve, cancel_approval, reject
from approvals.services.erasing import erase_items
from approvals.services.expiry import expire_overdue
from naturali.core import clock


@pytest.fixture
def refused(hold, actor):
    return lambda *args, **options: reject(actor=actor, approval_id=hold(*args, **options).id, reason="No.")


def items(precedents):
    return [precedent.item for precedent in precedents]


def test_the_card_says_who_decided_what_and_why(hold, reviewer, actor, owner, read, url):
    theirs = reject(actor=reviewer.actor, approval_id=hold(300, "B2").id, reason="<b>Twice</b> this week")
    edit = {"order_id": "C3", "amount": 50}
    other = approve(actor=actor, approval_id=hold(95, "C3", end_user="ben").id, arguments=edit)
    path = f"approvals/{hold().id}"
    assert (
        "Earlier for this customer Issue a refund of 300 for order B2 Rejected by Reviewer · just now "
        "“<b>Twice</b> this week” Decisions on similar calls Issue a refund of 95 for order C3 "
        "Edited and approved by Owner · just now Amount changed to 50"
    ) in read(path)
    page = owner.client.get(url(path)).text
    assert all(f'approvals/{item.id}"' in page for item in (theirs, other))
    assert "similar calls" not in read(f"approvals/{other.id}")


def test_the_same_rules_and_closer_arguments_come_first_and_then_the_later(
    hold, refused, add_rule, play, actor
):
    add_rule("approve", when="args.amount > 100", action="A lead checks.")
    add_rule("approve", tool="give_credit", action="A person checks credit.")
    older, newer = refused(110, "B1", end_user="b"), refused(110, "B2", end_user="c")
    far = refused(900, "B3", end_user="d")
    refused(100, "B4", end_user="e")  # the closest amount, but held by one of the two rules
    credit = play(end_user="f").call("give_credit", {"order_id": "A1", "amount": 101})
    reject(actor=actor, approval_id=credit.approval_id, reason="No.")
    assert items(precedents_of(hold(101), []).similar) == [newer, older, far]


def test_an_argument_that_a_rule_reads_counts_most_and_ids_are_no_numbers():
    ours = {"amount": 100, "note": "late parcel"}
    same_amount, same_note = {"amount": "100.0", "note": "broken"}, {"amount": -5, "note": "Late parcel"}
    assert arguments_likeness(ours, same_amount, {"amount"}) == 0.75
    assert arguments_likeness(ours, same_note, {"amount"}) == 0.25
    assert arguments_likeness({"order_id": 1001}, {"order_id": 1002}, ()) == 0
    assert arguments_likeness({}, {}, ()) == 1


def test_a_customer_is_one_name_in_one_tenant(hold, refused):
    theirs = [refused(amount, tenant="north") for amount in range(4)]
    refused(5, tenant="south")
    refused(6)
    refused(7, end_user="ben", tenant="north")
    assert items(precedents_of(hold(tenant="north"), []).of_customer) == theirs[:0:-1]


def test_an_anonymous_customer_is_known_only_in_their_conversation(hold, refused):
    theirs = refused(1, end_user="", conversation="one")
    refused(2, end_user="", conversation="two")
    refused(3, end_user="")
    assert items(precedents_of(hold(end_user="", conversation="one"), []).of_customer) == [theirs]
    assert precedents_of(hold(end_user=""), []).of_customer == []


def test_only_what_a_reviewer_decided_counts_and_nothing_erased(hold, refused, actor, read):
    with clock.starting_at(clock.now() - timedelta(days=2)):
        hold(1)
        never_run = approve(actor=actor, approval_id=hold(2).id)
    expire_overdue()
    cancel_approval(actor=actor, approval_id=hold(3).id, reason="They left.")
    erase_items({refused(4, end_user="ben").id})
    hold(5)
    item = hold()
    found = precedents_of(item, [])
    assert (items(found.of_customer), found.similar) == ([never_run], [])
    assert "Approved by Owner, but never run" in read(f"approvals/{item.id}")


def test_more_decisions_and_look_ups_take_no_more_queries(refund, refused, owner, url, count_queries):
    refused(1, end_user="ben", tenant="north")
    refund(4, conversation="chat")  # the results of earlier turns take one query, however many they are
    few = count_queries(owner, url(f"approvals/{refund(5, conversation='chat').approval_id}"))
    for amount in range(10, 15):
        refused(amount)
        refused(amount, end_user="ben", tenant="north")
        call = refund(amount, conversation="chat")
    assert count_queries(owner, url(f"approvals/{call.approval_id}")) == few
