from datetime import timedelta

import pytest
from django.db import connection

from approvals import figures
from approvals.models import STOP_ASKING, Approval
from approvals.services.decisions import approve, cancel_approval, reject
from approvals.services.erasing import erase_items
from approvals.services.expiry import expire_as_overtaken, expire_overdue
from approvals.services.proposals import file_proposal
from naturali.core import clock
from naturali.core.ids import new_id
from wiki.services.rules import delete_rule

ENDINGS = ("approved", "edited", "rejected", "expired", "cancelled", "lapsed", "waiting")


def ago(**span):
    return clock.starting_at(clock.now() - timedelta(**span))


def propose_asking_less(actor, rule):
    fields = {"status": "inactive"}
    return file_proposal(
        actor=actor, rule_id=rule.id, fields=fields, source=STOP_ASKING, reasoning="All fine."
    )


def test_each_held_call_counts_under_one_ending_before_and_after_the_sweep(hold, ask_first, actor, api, read):
    with ago(days=2):
        hold(1)
        approve(actor=actor, approval_id=hold(2).id)  # and never run
        approve(actor=actor, approval_id=hold(3).id, arguments={"order_id": "A1", "amount": 30})
        expire_as_overtaken(hold(4))
        erase_items({hold(5).id})
        cancel_approval(actor=actor, approval_id=hold(6).id, reason="They left.")
    reject(actor=actor, approval_id=hold(7).id, reason="No.")
    hold(8)
    propose_asking_less(actor, ask_first)

    before = api.get("approvals/figures")
    expire_overdue()
    after = api.get("approvals/figures")

    for counts in (before, after, *after["rules"]):
        assert {name: counts[name] for name in ENDINGS} == dict.fromkeys(ENDINGS, 1) | {"lapsed": 2}
        assert (counts["held"], counts["expired_share"]) == (8, 0.25)
    assert after["decision_time"]["timed"] == 1
    assert "Expired undecided 1 25% of those that needed a decision" in read()


def test_decisions_are_timed_from_the_hold(hold, actor, api, read, monkeypatch):
    for minutes in (600, 90, 8, 7, 6, 4, 3, 2, 1, 0.5):
        with ago(minutes=minutes):
            item = hold(minutes)
        reject(actor=actor, approval_id=item.id, reason="No.")
    hold(77)
    assert api.get("approvals/figures")["decision_time"] == {
        "timed": 10,
        "median_seconds": pytest.approx(300, abs=25),
        "p90_seconds": pytest.approx(5400, abs=25),
    }
    assert "From 10 decisions 9 in 10 decided within 1.5 h" in read()
    monkeypatch.setattr(figures, "MOST_TIMED", 3)
    assert figures.approval_figures(actor, 14).decision_time.median_seconds == pytest.approx(60, abs=25)


def test_only_this_projects_calls_of_the_period_count(hold, api, outsider, read):
    with ago(days=10):
        hold()
    assert [api.get(f"approvals/figures?days={days}")["held"] for days in (7, 14)] == [0, 1]
    assert "No call was held in this period" in read(days=7)
    theirs = outsider.api.get("approvals/figures")
    assert (theirs["held"], theirs["expired_share"], theirs["rules"]) == (0, None, [])
    assert theirs["decision_time"] == {"timed": 0, "median_seconds": None, "p90_seconds": None}


@pytest.mark.parametrize("days", ["0", "367", "week"])
def test_a_bad_period_is_refused_by_name(api, days):
    assert "days" in str(api.get(f"approvals/figures?days={days}", expect=400))


def test_a_call_counts_for_each_rule_that_held_it_and_a_deleted_rule_has_no_link(
    hold, ask_first, add_rule, actor, api, owner, read, url
):
    large = add_rule("approve", when="args.amount > 100", title="Large refunds", action="A lead checks.")
    hold(50)
    reject(actor=actor, approval_id=hold(500).id, reason="No.")
    delete_rule(actor=actor, rule_id=large.id)

    found = api.get("approvals/figures")
    rules = [(rule["rule_id"], rule["held"], rule["is_deleted"]) for rule in found["rules"]]
    assert (found["held"], rules) == (2, [(ask_first.id, 2, False), (large.id, 1, True)])
    assert "Refunds need approval 2 0 0 1 0 Large refunds Deleted 1 0 0 1 0" in read()
    page = owner.client.get(url("")).text
    assert f'rules/{ask_first.id}"' in page
    assert large.id not in page


def test_always_approved_takes_twenty_approvals_and_no_objection(hold, ask_first, actor, owner, read, url):
    for amount in range(19):
        approve(actor=actor, approval_id=hold(amount).id)
    last = hold(19)
    assert "Always approved" not in read()
    approve(actor=actor, approval_id=last.id)
    proposal = propose_asking_less(actor, ask_first)
    assert "Refunds need approval Always approved Stop asking? 20 20 0 0 0" in read()
    assert f'approvals/{proposal.id}"' in owner.client.get(url("")).text

    approve(actor=actor, approval_id=hold(20).id, arguments={"order_id": "A1", "amount": 1})
    assert "Refunds need approval 21 20 1 0 0" in read()


def test_past_the_five_busiest_only_rules_that_could_ask_less_are_listed(hold, add_rule, actor, read):
    rules = [
        add_rule(
            "approve", when=f"args.amount > {limit}", title=f"Above {limit}", action=f"Ask above {limit}."
        )
        for limit in range(1, 7)
    ]
    for amount in range(1, 8):
        hold(amount)
    propose_asking_less(actor, rules[-1])
    assert "Above 4 3 0 0 0 0 Above 6 Stop asking? 1 0 0 0 0" in read()


def test_more_rules_take_no_more_queries(hold, add_rule, owner, url, count_queries):
    hold()
    few = count_queries(owner, url(""))
    for limit in range(3):
        add_rule("approve", when=f"args.amount > {limit}", action=f"Ask above {limit}.")
        hold(limit + 1)
    assert count_queries(owner, url("")) == few


@pytest.mark.parametrize("others", [0, 38, 39, 400])
def test_an_approved_call_counts_once_however_many_rules_held_it(others, hold, ask_first, actor):
    item = hold()
    rule_ids = [ask_first.id, *(new_id("page") for _ in range(others))]
    Approval.objects.filter(pk=item.pk).update(rule_ids=rule_ids)
    approve(actor=actor, approval_id=item.id)

    found = figures.approval_figures(actor, 14)

    assert (found.approved, found.held) == (1, 1)
    assert [rule.approved for rule in found.rules] == [1] * len(rule_ids)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL scans tables as small as these")
def test_approved_calls_are_counted_by_their_own_indexes(actor):
    plans = []

    def explain(execute, statement, parameters, many, context):
        execute(f"EXPLAIN QUERY PLAN {statement}", parameters, many, context)
        plans.append(str(context["cursor"].fetchall()))
        return execute(statement, parameters, many, context)

    with connection.execute_wrapper(explain):
        figures.approval_figures(actor, 14)

    assert "COVERING INDEX approval_plainly_approved" in plans[0]
    assert "INDEX approval_otherwise_approved" in plans[1]
