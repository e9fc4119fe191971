"""A written rule, matched to tools and their recorded calls."""

import pytest

from tests.wiki.finding.hotel import amendment, condition, logs
from wiki.finding.said import Said
from wiki.finding.search import Search
from wiki.finding.sentences import search_sentence

PAST = [
    amendment(1, booking={"status": "cancelled"}),
    amendment(2, booking={"rate": "saver", "vip": False}),
    amendment(3, booking={"rate": "saver", "vip": True}),
    amendment(4, payment_id="voucher_402"),
]


@pytest.mark.parametrize(
    ("context", "text", "found"),
    [
        ("", "A booking can only be amended if it is confirmed.", 'booking.status == "confirmed"'),
        (
            "Amending a booking",
            "There must not be more guests than beds.",
            "size(args.guests) <= booking.beds",
        ),
        ("Amending a booking", "A stay lasts at most 14 nights.", "args.nights > 14"),
        ("", "When amending a booking the status must be confirmed.", 'booking.status == "confirmed"'),
        ("Do not amend:", "Any booking whose arrival has passed.", "days(booking.arrival, now) <= 0"),
        ("", "A saver rate may be amended only for a VIP.", 'booking.rate == "saver" ; booking.vip == true'),
    ],
)
def test_a_sentence_and_its_context_give_the_tool_and_the_condition(context, text, found):
    first = search_sentence(text, logs(*PAST), context=context)[0]
    assert (first.trigger["tools"], condition(first)) == (["amend_booking"], found)


@pytest.mark.parametrize(
    "text",
    [
        "After an amendment the status will be confirmed.",
        "You may amend a saver rate.",
        "The guest needs to confirm the nights before you amend.",
        "Always be polite when you amend a booking.",
        "If they amend with a voucher, it must have enough credit.",
        "Only cancel a taxi if it is confirmed.",
    ],
)
def test_a_sentence_that_the_calls_do_not_bear_out_has_no_reading(text):
    assert search_sentence(text, logs(*PAST)) == []


def test_a_limit_on_a_list_needs_no_recorded_calls():
    first = search_sentence("Never amend a booking to more than 4 guests.", logs(calls=[]))[0]
    assert condition(first) == "size(args.guests) > 4"


@pytest.mark.parametrize(("words", "names_it"), [("a booking", False), ("what is in booking", True)])
def test_the_tools_own_noun_does_not_name_a_status_that_holds_it(words, names_it):
    past = logs(calls=[amendment(id, booking={"status": "in_booking"}) for id in range(100, 112)])
    meeting = Search(Said(f"Never amend {words} for over 14 nights."), past, ["amend_booking"]).meeting
    assert meeting.gives("in_booking") is names_it
