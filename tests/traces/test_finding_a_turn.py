import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from naturali.core import slices
from naturali.projects.services.erasing import erase_end_user
from naturali.traces.selectors import search


@pytest.fixture
def found(owner, url):
    def found(page="traces", **query):
        return re.findall(r'/traces/(trace_\w+)"', owner.client.get(url(page), query).text)

    return found


@pytest.fixture
def marias(play):
    other = play("Where is my parcel?", end_user="ben", conversation="chat-1")
    other.call("lookup_order", {"order_id": "B-1"}, {"status": "sent"})
    other.reply()
    turn = play(
        "The café table", end_user="maria.lopez@example.com", tenant="Åkesson", conversation="Ticket-88"
    )
    turn.call("lookup_order", {"order_id": "W5321777"}, {"ship_to": "José Muñoz, 上海", "parcel": 99031})
    return turn.reply("On its way.")


def test_a_turn_is_found_by_its_customer_its_conversation_and_its_calls(marias, found):
    for query in [
        *("maria", "MARÍA", "Maria.Lopez@example.com", "<maria.lopez@example.com>", "Maria Lopez"),
        *("akesson", "ticket-88", marias.conversation_id, "CAFE"),
        *("w5321777", "#W5321777", "W5321777.", "99031", "jose munoz", "MUÑOZ", "上海", "maria 99031 table"),
    ]:
        assert found(q=query) == found("search", q=query) == [marias.trace_id], query
    assert found(q="maria B-1") == found(q="maria.lopez@example.org") == found(q="m.ria") == []


def test_the_end_user_box_takes_a_part_of_a_name_unless_it_is_somebodys_whole_name(marias, play, found):
    assert found(end_user="Maria.Lopez@example.com") == found(end_user="maria") == [marias.trace_id]
    namesake = play(end_user="maria").reply()
    assert found(end_user="maria") == [namesake.trace_id]


def test_an_erased_customer_is_found_by_nothing_of_theirs(marias, actor, found):
    erase_end_user(actor=actor, end_user=marias.end_user, tenant=marias.tenant)
    assert [found(q=query) for query in ("maria", "W5321777", "munoz", "cafe")] == [[]] * 4


@pytest.mark.parametrize(("seconds", "at_once"), [(60, 7), (-1, 3)])
def test_a_search_reads_slice_after_slice_until_its_time_is_up(
    seconds, at_once, monkeypatch, play, found, read
):
    monkeypatch.setattr(slices, "SLICE", 2)
    monkeypatch.setattr(slices, "SECONDS_SEARCHED", seconds)
    turns = [play("needle").reply().trace_id for _ in range(7)]
    assert found(q="needle") == turns[::-1][:at_once]
    assert ("Search older turns" in read("traces", q="needle")) == (at_once < 7)


@pytest.mark.parametrize(("quick_seconds", "count"), [(60, 4), (-1, 9)])
def test_slices_grow_while_they_are_quick_and_reach_as_far(quick_seconds, count, monkeypatch, play, actor):
    for name, value in {"SLICE": 1, "LARGEST_SLICE": 4, "SECONDS_SEARCHED": 60}.items():
        monkeypatch.setattr(slices, name, value)
    monkeypatch.setattr(search, "TURNS_SEARCHED", 9)
    monkeypatch.setattr(slices, "QUICK_SLICE_SECONDS", quick_seconds)
    turns = [play("needle").reply() for _ in range(20)]
    with CaptureQueriesContext(connection) as queries:
        found = search.find_turns(actor, search.Filters(q="needle"), limit=50)
    assert len(queries) == 2 * count + 1
    assert found.turns == turns[::-1][: 9 + count]  # a slice takes the turn at its edge too
    assert found.stopped_at == found.turns[-1].occurred_at


def test_a_word_is_not_found_across_two_fields(play, found):
    play("Thanks", end_user="ab", tenant="cd").reply()
    assert found(q="ab cd")
    assert found(q="abcd") == []
