import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from approvals.forms.arguments import EditForm
from approvals.models import Approval
from approvals.services.decisions import approve, reject
from approvals.services.proposals import file_proposal
from naturali.turns.messages import tool_definition
from wiki.services.rules import delete_rule

HTMX = {"headers": {"HX-Request": "true"}}
ODD_SCHEMA = {
    "type": "object",
    "properties": {
        "amount": {"type": "integer", "maximum": 100},
        "zip": {"type": "string"},
        "reason": {"enum": ["late", "broken"]},
        "notify": {"type": "boolean"},
        "items": {"type": "array"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "extra": {"type": "number"},
    },
}
ODD = {
    "amount": 90,
    "zip": "01234",
    "reason": "late",
    "notify": True,
    "items": [1],
    "note": None,
    "memo": " a\r\nb",
}


@pytest.fixture
def base(project):
    return f"/p/{project.id}/approvals"


@pytest.fixture
def edit(play, ask_first, reviewer, base):
    """Posts the edit form of a call with every kind of argument, as a browser would, with these changes."""
    turn = play(tools=[tool_definition("issue_refund", "", ODD_SCHEMA)])
    item = Approval.objects.get(pk=turn.gate("issue_refund", ODD).approval_id)

    def edit(**changes):
        data = {
            name: (field.initial or "").replace("\n", "\r\n") for name, field in EditForm(item).fields.items()
        }
        data |= {f"arguments.{name}": text for name, text in changes.items()}
        return reviewer.client.post(f"{base}/{item.id}/edit", data, **HTMX), Approval.objects.get()

    return edit


def test_an_untouched_form_is_no_edit(edit):
    _, item = edit()
    assert (item.status, item.edited_arguments) == ("approved", None)


def test_edits_keep_their_types(edit):
    _, item = edit(amount="30", zip="007", reason='"broken"', notify="false", items="[2, 3]", extra="1.5")
    changes = {"amount": 30, "zip": "007", "reason": "broken", "notify": False, "items": [2, 3], "extra": 1.5}
    assert item.edited_arguments == ODD | changes and type(item.edited_arguments["amount"]) is int


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"amount": "1,5"}, "Enter a number"),
        ({"amount": "101"}, "maximum of 100"),
        ({"items": "[1"}, "not valid JSON"),
    ],
)
def test_a_bad_edit_is_explained_and_kept(edit, changes, message):
    response, item = edit(**changes)
    assert (response.status_code, item.status) == (422, "pending")
    assert message in response.text and all(text in response.text for text in changes.values())


def test_a_second_reviewer_is_told_who_was_first(hold, actor, reviewer, base):
    item = reject(actor=actor, approval_id=hold().id, reason="Too late for that")
    response = reviewer.client.post(f"{base}/{item.id}/approve", **HTMX)
    assert response.status_code == 409 and "Owner has already rejected" in response.text


def test_deciding_works_without_script_and_never_by_get(hold, reviewer, viewer, base):
    first, second = hold(1), hold(2)
    assert reviewer.client.get(f"{base}/{first.id}/approve").status_code == 405
    assert viewer.client.post(f"{base}/{first.id}/approve").status_code == 403
    assert "/approve" not in viewer.client.get(base).text
    assert reviewer.client.post(f"{base}/{first.id}/approve").url == f"{base}/{second.id}"
    assert (
        "Save as rule"
        in reviewer.client.post(f"{base}/{second.id}/reject", {"reason": "No"}, follow=True).text
    )


def test_rejecting_several_leaves_those_decided_meanwhile(hold, actor, reviewer, base):
    ids = [hold(amount).id for amount in range(3)]
    approve(actor=actor, approval_id=ids[0])
    response = reviewer.client.post(f"{base}/reject", {"ids": ids, "reason": "No"}, **HTMX)
    assert "Rejected 2 requests. 1 had already been decided" in response.text
    assert [Approval.objects.get(pk=id).status for id in ids] == ["approved", "rejected", "rejected"]


def test_filters_narrow_the_queue(hold, reviewer, base):
    hers, his = hold(order_id="Z9"), hold(end_user="ben")
    for query, expected in {
        "q=z9": [hers],
        "q=ben": [his],
        "tool=other": [],
        "origin=bad": [hers, his],
    }.items():
        assert reviewer.client.get(f"{base}?{query}").context["queue"] == expected


def test_the_poll_is_silent_until_the_queue_changes(hold, reviewer, base, time_machine):
    time_machine.move_to(hold(1).created_at, tick=False)
    url = re.search(r'hx-get="([^"]*/poll[^"]*)"', reviewer.client.get(base).text)[1].replace("&amp;", "&")
    assert reviewer.client.get(url, **HTMX).status_code == 204
    hold(2)
    assert "2 waiting" in reviewer.client.get(url, **HTMX).text


def test_an_agents_text_stays_text(hold, reviewer, base):
    hold(order_id="<b>x</b>", end_user="<b>y</b>")
    assert "<b>" not in reviewer.client.get(base).text


def test_run_now_turns_recurring_rejections_into_a_proposal(hold, actor, owner, base, run_jobs):
    for amount in (210, 220, 230):
        reject(actor=actor, approval_id=hold(amount).id, reason="Never refund over $200")
    owner.client.post(f"{base}/synthesize")
    run_jobs()
    assert "Evidence: 3 corrections" in owner.client.get(base).text
    backtest = owner.client.get(f"{base}/{Approval.objects.waiting().get().id}/backtest")
    assert "stopped 3 calls" in backtest.text


def test_every_list_takes_as_many_queries_for_50_rows_as_for_2(hold, actor, reviewer, base, count_queries):
    first = hold()

    def add_rows(numbers):
        for number in numbers:
            for status in ("rejected", "approved", "pending"):
                copy = {"status": status, "dedup_key": str(number), "resolved_at": first.created_at}
                fields = Approval.objects.filter(pk=first.pk).values().get() | copy
                Approval.objects.create(**{name: value for name, value in fields.items() if name != "id"})
        return [count_queries(reviewer, base + tab) for tab in ("", "/history", "/follow-up", "/recurring")]

    file_proposal(actor=actor, fields={"trigger": {"type": "always"}, "action": "Be brief."})
    assert add_rows(range(2)) == add_rows(range(2, 50))


@pytest.mark.parametrize("query", ["josé", "JOSÉ", "上海", "ñ-7"])
def test_a_request_is_found_by_an_argument_in_any_script_and_case(hold, reviewer, base, query):
    wanted, _ = hold(order_id="José 上海 Ñ-7"), hold(order_id="B2")

    assert reviewer.client.get(base, {"q": query}).context["queue"] == [wanted]


def test_a_proposal_is_found_by_the_words_of_its_rule(hold, actor, owner, base):
    hold()
    wanted = file_proposal(actor=actor, fields={"trigger": {"type": "always"}, "action": "Offer a “café”."})

    assert owner.client.get(base, {"q": "CAFE"}).context["queue"] == [wanted]
    assert owner.client.get(base, {"q": "always"}).context["queue"] == []


def test_the_desk_works_out_once_what_waits_for_the_reviewer(hold, reviewer, base):
    hold()
    with CaptureQueriesContext(connection) as queries:
        page = reviewer.client.get(base)

    assert 'id="count-approvals">1<' in page.text
    assert (
        len([query for query in queries if '"sign_offs" AS text' in query["sql"].replace(")::", " AS ")]) == 1
    )


def test_the_audit_log_names_an_edit_only_where_there_was_one(hold, owner, project):
    approve(actor=owner.actor, approval_id=hold().id)
    approve(actor=owner.actor, approval_id=hold(order_id="B2").id, arguments={"order_id": "B2", "amount": 5})

    lines = owner.client.get(f"/p/{project.id}/settings/audit?q=approved").context["lines"]

    assert [details for _, _, details in lines] == [["Edited"], []]


def test_an_edit_is_held_to_the_schema_that_the_call_was_made_under(hold, play, actor):
    item = hold()
    play(tools=[tool_definition("issue_refund", "", {"type": "object", "required": ["charge"]})])

    approved = approve(actor=actor, approval_id=item.id, arguments={"order_id": "A1", "amount": 30})

    assert approved.edited_arguments["amount"] == 30


def test_a_change_to_a_rule_that_is_gone_is_not_shown_as_a_whole_rule(ask_first, actor, owner, base):
    trigger = {"type": "tool", "tools": ["cancel_order"]}
    item = file_proposal(actor=actor, rule_id=ask_first.id, fields={"trigger": trigger, "action": "Ask."})
    delete_rule(actor=actor, rule_id=ask_first.id)

    assert "no longer applies" in owner.client.get(f"{base}/{item.id}").text
