import re
from html import unescape

import pytest

from approvals.services.decisions import approve, reject
from approvals.views import lists
from naturali.core import slices
from naturali.web import pages


@pytest.fixture
def history(reviewer):
    def history(query):
        response = reviewer.client.get(f"/p/{reviewer.project.id}/approvals/history?{query}")
        assert response.status_code == 200
        return response

    return history


@pytest.fixture
def rejected(hold, actor):
    """Newest first."""
    items = [hold(amount, end_user=f"user-{amount}") for amount in range(100, 106)]
    return [reject(actor=actor, approval_id=item.id, reason="Too générous") for item in items][::-1]


def test_a_decision_is_found_by_its_reason_its_arguments_and_the_customers_message(
    rejected, hold, actor, history
):
    approved = approve(actor=actor, approval_id=hold(7, order_id="Z9").id)
    hold(8, order_id="Z9")

    assert list(history("q=GENEROUS").context["page"]) == rejected
    assert list(history("q=z9").context["page"]) == [approved]
    assert list(history("q=money+back").context["page"]) == [approved, *rejected]
    assert list(history("q=money+back&status=approved").context["page"]) == [approved]
    assert "No decision matches" in history("q=nowhere").text


def test_matches_are_counted_and_paged(rejected, history, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 4)
    second = history("q=generous&page=2")
    assert list(second.context["page"]) == rejected[4:]
    assert "5–6 of 6" in second.text


def test_a_search_reads_only_so_many_and_going_on_finds_each_once(rejected, history, monkeypatch):
    monkeypatch.setattr(slices, "SLICE", 1)
    monkeypatch.setattr(lists, "DECISIONS_SEARCHED", 1)
    stretches, query = [], "q=generous"
    while query:
        response = history(query)
        stretches.append(list(response.context["page"]))
        link = re.search(r'href="\?([^"]+)">Search older decisions', response.text)
        query = unescape(link[1]) if link else ""

    # A slice takes the one at its edge too.
    assert stretches == [rejected[:2], rejected[2:4], rejected[4:], []]
    assert "No match so far" in history("q=user-100").text
    assert "No older decision matches" in response.text
    assert 'href="?q=generous">Back to the newest' in response.text


def test_going_on_is_offered_only_after_the_last_match(rejected, history, monkeypatch):
    monkeypatch.setattr(lists, "DECISIONS_SEARCHED", 4)
    monkeypatch.setattr(pages, "PAGE_SIZE", 4)
    offered = ["Search older decisions" in history(f"q=generous&page={number}").text for number in (1, 2)]
    assert offered == [False, True]


@pytest.mark.parametrize("before", ["soon", "0001-01-01T00:00:00%2B14:00", "9999-12-31T23:59:59-14:00"])
def test_a_starting_point_that_makes_no_sense_is_left_out(rejected, history, before):
    assert list(history(f"q=generous&before={before}").context["page"]) == rejected
