import re
from datetime import timedelta

import pytest

from naturali.agents.services.agents import create_agent
from naturali.core import clock
from naturali.traces.selectors import search
from naturali.turns.pipeline import fail_turn
from tests.support.turns import Play


@pytest.fixture
def listed(owner, url):
    def listed(**query):
        return re.findall(r'/traces/(trace_\w+)"', owner.client.get(url("traces"), query).text)

    return listed


def test_each_filter_finds_its_turns(actor, tax_rule, quote_price, play, listed):
    sales = create_agent(actor=actor, fields={"name": "Sales"})
    with clock.starting_at(clock.now() - timedelta(days=3)):
        old = quote_price(False, end_user="ana")
    good = quote_price(True, end_user="ben")
    other = Play(actor, sales, "Zu viele ÄPFEL, 100%").reply("Schade")
    failed = play("Hello")
    fail_turn(failed.turn, "No answer")
    day = old.occurred_at.date()

    for query, expected in [
        ({}, [failed.generation, other, good, old]),
        ({"agent": sales.id}, [other]),
        ({"rule": tax_rule.id}, [good, old]),
        ({"verdict": "ignored"}, [old]),
        ({"rule": tax_rule.id, "verdict": "followed", "end_user": "ben", "q": "TAX price"}, [good]),
        ({"rule": tax_rule.id, "agent": sales.id}, []),
        ({"end_user": "ana"}, [old]),
        ({"status": "failed"}, [failed.generation]),
        ({"since": day, "until": day}, [old]),
        ({"q": "äpfel schade"}, [other]),
        ({"q": "%"}, [other]),
        ({"q": good.id}, [good]),
    ]:
        assert listed(**query) == [turn.trace_id for turn in expected], query


def test_a_rule_that_fired_twice_lists_its_turn_once(add_lookup_rule, play, listed):
    rule, turn = add_lookup_rule(), play("Refund both")
    for order in "AB":
        turn.call("issue_refund", {"order_id": order, "amount": 5})
    assert listed(rule=rule.id) == [turn.reply().trace_id]


@pytest.mark.parametrize(
    "query",
    [
        {"since": "soon"},
        {"until": "9999-12-31"},
        {"verdict": "maybe"},
        {"page": "-1"},
        {"before": "0001-01-01T00:00+14:00"},
    ],
)
def test_a_filter_that_cannot_be_read_is_reported_and_left_out(play, read, query):
    play("Still listed").reply()
    text = read("traces", **query)
    assert "This filter was left out" in text
    assert "Still listed" in text


def test_a_text_search_goes_on_into_older_turns(monkeypatch, owner, url, play):
    monkeypatch.setattr(search, "TURNS_SEARCHED", 2)
    turns = [play(f"needle {number}").reply().trace_id for number in range(7)]
    found, query = [], "?q=needle"
    while query:
        text = owner.client.get(url("traces") + query).text
        found += re.findall(r'/traces/(trace_\w+)"', text)
        query = "".join(re.findall(r'rel="next" href="([^"]+)"', text)).replace("&amp;", "&")
    assert found == turns[::-1]


def test_another_projects_turns_are_never_listed(outsider, tax_rule, quote_price):
    turn = quote_price(False)
    for query in ({}, {"rule": tax_rule.id}, {"verdict": "ignored"}, {"q": turn.id}):
        text = outsider.client.get(f"/p/{outsider.project.id}/traces", query).text
        assert turn.trace_id not in text
        assert tax_rule.title not in text


def test_50_rows_take_as_many_queries_as_2_and_the_rest_are_a_page_on(
    owner, url, tax_rule, quote_price, count_queries, listed
):
    paths = ["traces", f"traces?rule={tax_rule.id}", "search?q=price", ""]
    turns = [quote_price(False) for _ in range(2)]
    few = [count_queries(owner, url(path)) for path in paths]
    turns += [quote_price(False) for _ in range(50)]
    assert [count_queries(owner, url(path)) for path in paths] == few
    assert listed() + listed(page=2) == [turn.trace_id for turn in reversed(turns)]
