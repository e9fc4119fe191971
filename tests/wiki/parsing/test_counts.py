from datetime import timedelta

import pytest

from tests.wiki.parsing.shop import TOOLS, limited, on, tool, understood
from wiki.checks import CHECKS
from wiki.engine.rule_words import describe_check


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("Refund only once per order.", limited(1, "order_id")),
        ("Refund only once per order in a conversation.", limited(1, "order_id", within="conversation")),
        ("Refund at most twice per conversation.", limited(2, within="conversation")),
        ("At most two refunds in one chat.", limited(2, within="conversation")),
        ("Only one refund per customer.", limited(1, within="end_user")),
        ("At most two refunds per customer per month.", limited(2, within="end_user", period="30d")),
        ("Refund at most twice per customer a week.", limited(2, within="end_user", period="7d")),
        ("Refund a customer only once in 30 days.", limited(1, within="end_user", period="30d")),
        ("Never refund an order twice within 24 hours.", limited(1, "order_id", period="24h")),
        ("No more than 20 refunds a day.", limited(20, period="1d")),
        ("At most 3 refunds per order in any 12-hour period.", limited(3, "order_id", period="12h")),
        ("Refund only once every two weeks for each customer.", limited(1, within="end_user", period="2w")),
    ],
)
def test_a_sentence_says_over_what_calls_are_counted(text, check):
    rule = understood(text)
    assert (rule["trigger"]["tools"], rule["check"]) == (["issue_refund"], check)


def test_a_call_that_names_its_customer_is_counted_by_that_name():
    tools = [*TOOLS, tool("send_voucher", customer_id="string")]
    rule = understood("Only one voucher per customer per year.", tools)
    assert rule["check"] == limited(1, "customer_id", period="365d")


@pytest.mark.parametrize(
    ("text", "name", "check"),
    [
        ("Waive at most one fee per account per year.", "waive_fee", limited(1, "account_id", period="365d")),
        ("Never waive more than 2 fees per account.", "waive_fee", limited(2, "account_id")),
        ("Book at most 3 visits per patient a week.", "book_visit", limited(3, "patient_id", period="7d")),
    ],
)
def test_the_count_may_stand_between_the_verb_and_its_object(text, name, check):
    tools = [tool("waive_fee", account_id="string", amount="number"), tool("book_visit", patient_id="string")]
    rule = understood(text, tools)
    assert (rule["trigger"], rule["check"]) == (on(name), check)


@pytest.mark.parametrize("text", ["Refund only once per full moon.", "Refund only once in December."])
def test_an_extent_that_is_not_understood_gives_no_check(text):
    assert understood(text)["check"] is None


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "at most once in one conversation"),
        ({"per": ["order_id"]}, "at most once per order_id, across all conversations"),
        ({"within": "end_user", "period": "30d"}, "at most once for each customer in 30 days"),
    ],
)
def test_the_words_always_say_over_what_it_counts(fields, words):
    check = CHECKS.read({"type": "at_most", "count": 1} | fields)
    assert describe_check(check) == f"The tool may be called {words}."


def test_a_period_is_a_window_of_time():
    assert CHECKS.read({"type": "at_most", "count": 1, "period": "12h"}).window == timedelta(hours=12)
