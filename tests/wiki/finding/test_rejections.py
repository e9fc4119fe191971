"""From a reason and the call that it was said of to readings."""

import random
from dataclasses import replace

import pytest

from naturali.turns.facts import TurnFacts
from tests.wiki.finding.hotel import SOUND, amendment, condition, logs, read
from wiki.engine.gate import judge_call
from wiki.finding.faults import wordless_faults
from wiki.finding.readings import as_reading, comparisons_of
from wiki.finding.said import Said
from wiki.finding.search import MOST_STUDIED, Search

CANCELLED = {"status": "cancelled"}


def test_a_dozen_past_calls_bear_out_a_reason_with_a_few_words_to_spare():
    past = logs(calls=[amendment(id, booking={"damage_reported": False}) for id in range(100, 112)])
    case = amendment(1, booking={"damage_reported": True})
    first = read("Damage was reported, so we keep it", case, past).readings[0]
    assert first.trigger["when"] == "records.booking.damage_reported == true"


@pytest.mark.parametrize(
    ("reason", "wrong", "found"),
    [
        ("only confirmed bookings", {"booking": CANCELLED}, 'booking.status == "confirmed"'),
        ("max 14 nights", {"nights": 20}, "args.nights > 14"),
        ("20 nights is too long, the limit is 14", {"nights": 20}, "args.nights > 14"),
        ("Too many guests, max is 4", {"guests": list("abcde"), "nights": 6}, "size(args.guests) > 4"),
        ("more guests than beds", {"guests": list("abcde")}, "size(args.guests) <= booking.beds"),
        ("that payment isnt on file", {"payment_id": "card_999"}, "args.payment_id in booking.payment_ids"),
        ("Vouchers can't pay for this", {"payment_id": "voucher_102"}, 'kind(args.payment_id) == "voucher"'),
        ("arival date has passed", {"booking": {"arrival": "2030-05-20"}}, "days(booking.arrival, now) <= 0"),
        (
            "not within 48 hours of arrival",
            {"booking": {"arrival": "2030-06-02"}},
            "hours(now, booking.arrival) < 48",
        ),
        (
            "saver rate can't be changed unless they are a vip",
            {"booking": {"rate": "saver", "vip": False}},
            'booking.rate == "saver" ; booking.vip == true',
        ),
    ],
)
@pytest.mark.parametrize("embedder", [True, False])
def test_the_first_reading_is_the_condition_that_was_meant(reason, wrong, found, embedder):
    savers = [amendment(id, booking={"rate": "saver", "vip": True}) for id in range(10, 16)]
    first = read(
        reason, amendment(1, **wrong), logs(amendment(2, **wrong), *savers, embedder=embedder)
    ).readings[0]
    assert condition(first) == found
    assert 2 in first.stops


def test_a_rule_with_three_ways_to_pass_is_found_and_a_flag_may_be_a_word():
    def booked(id, insured="no", rate="standard", at="2030-05-02T10:00:00"):
        return amendment(id, booking={"insurance": insured, "rate": rate, "created_at": at})

    fine = [{"insured": "yes"}, {"rate": "flexible"}, {"at": "2030-06-01T01:00:00"}]
    past = logs(booked(2), calls=[booked(id, **fine[id % 3]) for id in range(100, 145)])
    first = read("only within 24h of booking, or flexible, or with insurance", booked(1), past).readings[0]
    assert first.stops == {2}


def test_each_figure_keeps_to_the_thing_that_it_counts():
    case = amendment(1, nights=9, payment_ids=["voucher_11", "card_12", "card_13", "card_14", "card_15"])
    first = read("at most one voucher and three cards", case, logs(calls=[])).readings[0]
    assert condition(first) == 'count(kind(args.payment_ids), "card") > 3'


@pytest.mark.parametrize("reason", ["The guest was rude", "Wrong booking", "no", "", "Ask for a photo first"])
def test_words_that_point_at_nothing_give_an_instruction(reason):
    assert read(reason, amendment(1)).readings[0].mode == "instruct"


@pytest.mark.parametrize("calls", [SOUND, []])
@pytest.mark.parametrize(
    "reason",
    [
        "the flexible desk is handling this one, leave it",
        "he complained about the rate and shouted at the staff",
        "flexible guest, offer a free upgrade instead this time",
        "should be 2 not 5, we only owe 1",
    ],
)
def test_a_word_in_passing_gives_no_rule_that_stops_calls(reason, calls):
    case = amendment(1, nights=5, booking={"rate": "flexible"})
    assert read(reason, case, logs(calls=calls)).readings[0].mode == "instruct"


@pytest.mark.parametrize(
    "reason", ["No changes for ida@mail.org", "Ida is banned", "never amend for her again"]
)
def test_a_ban_on_a_person_is_for_them_alone(reason):
    case = amendment(1, booking={"email": "ida@mail.org", "guest_name": "Ida Moss"})
    first = read(reason, case).readings[0]
    assert (first.mode, condition(first), first.reach) == ("block", "", "end_user")


def test_an_instruction_that_names_the_customer_is_not_given_in_others_conversations():
    first = read(
        "Ida got her money by bank transfer", amendment(1, booking={"guest_name": "Ida Moss"})
    ).readings[0]
    assert (first.mode, first.reach) == ("instruct", "end_user")


def test_one_customers_many_calls_do_not_make_their_value_a_kind():
    theirs = [amendment(id, booking={"village": "Zzqville"}) for id in range(2, 9)]
    theirs = [replace(each, facts=replace(each.facts, end_user="ana")) for each in theirs]
    others = [amendment(id, booking={"village": "Other"}) for id in range(100, 160)]
    assert "Zzqville" not in str(read("wrong village", theirs[0], logs(*theirs, calls=others)).readings)


@pytest.mark.parametrize(
    ("reason", "mode"),
    [
        ("Never amend to more than 14 nights. Offer an apartment instead.", "block"),
        ("Never amend to more than 14 nights for students, offer an apartment instead", "approve"),
    ],
)
def test_saying_what_to_do_instead_does_not_weaken_a_ban(reason, mode):
    first = read(reason, amendment(1, nights=20)).readings[0]
    assert (condition(first), first.mode) == ("args.nights > 14", mode)


def test_a_limit_over_a_period_is_a_budget():
    first = read("max 10 nights per customer in 30 days", amendment(1, nights=12)).readings[0]
    assert first.trigger["when"] is None
    assert (first.check["type"], first.check["argument"], first.check["period"]) == (
        "budget",
        "nights",
        "30d",
    )


@pytest.mark.parametrize(
    ("reason", "reach"),
    [
        ("No amendments for this customer, suspected fraud", "end_user"),
        ("never amend bookings for this company", "tenant"),
        ("Never amend bookings", "everyone"),
    ],
)
def test_a_ban_reaches_as_far_as_its_words(reason, reach):
    first = read(reason, amendment(1)).readings[0]
    assert (first.mode, condition(first), first.reach) == ("block", "", reach)


def test_a_ban_on_one_customer_keeps_to_the_calls_id_if_the_turn_names_none():
    anonymous = replace(amendment(1), facts=TurnFacts())
    readings = read("No changes for this customer", anonymous).readings
    assert (condition(readings[0]), readings[0].mode) == ('args.booking_id == "B1"', "block")
    assert all(condition(reading).startswith('args.booking_id == "B1"') for reading in readings)


@pytest.mark.parametrize(
    "reason", ["Not allowed", "Don't ever do this again", "Don't amend bookings, rebook instead"]
)
def test_a_vague_ban_leaves_blocking_every_call_to_the_reviewer(reason):
    first, *others = read(reason, amendment(1)).readings
    assert first.mode == "instruct"
    assert [(other.mode, other.reach) for other in others] == [("block", "end_user"), ("block", "everyone")]


def test_no_reading_that_gates_misses_the_rejected_call():
    case = amendment(1, nights=3)
    for reason in ("never more than 14 nights", "look the booking up first", "nights under 2 are fine"):
        for reading in read(reason, case).readings:
            assert (
                reading.mode == "instruct"
                or judge_call(reading.spec(), case.call, case.facts).effect != "allow"
            )


def test_a_reading_that_stops_approved_or_most_calls_holds_and_does_not_block():
    case = amendment(1, booking={"rate": "saver"})
    approved = amendment(2, booking={"rate": "saver"}, approved=True)
    assert read("no saver rates", case).readings[0].mode == "block"
    assert read("no saver rates", case, logs(approved)).readings[0].mode == "approve"
    assert read("never more than 2 nights", amendment(1, nights=5)).readings[0].mode == "approve"


def test_answers_to_the_questions_choose_between_readings():
    others = [amendment(id, booking={"status": "no_show"}) for id in (2, 3)]
    past, case = logs(*others, amendment(4, booking=CANCELLED)), amendment(1, booking=CANCELLED)
    asked = {example.id for example in read("it was cancelled", case, past).questions}
    assert {2, 3} <= asked

    yes, no = (read("it was cancelled", case, past, answers={2: answer}) for answer in (True, False))

    assert (yes.readings[0].stops, no.readings[0].stops) == ({2, 3, 4}, {4})
    assert 2 not in {example.id for example in yes.questions}


def test_no_two_readings_stop_the_same_calls():
    past = logs(amendment(2, booking=CANCELLED))
    found = read("only confirmed, this is cancelled", amendment(1, booking=CANCELLED), past)
    stops = [reading.stops for reading in found.readings if reading.mode != "instruct"]
    assert len(stops) == len(set(stops)) > 0


def test_a_customers_own_value_is_never_put_into_a_rule():
    case = amendment(1, address="2 Fir Lane", booking={"guest_name": "Ida Moss"})
    for reason in ("wrong address", "wrong guest name", "not for that name"):
        assert not any(word in str(read(reason, case).readings) for word in ("Fir Lane", "Ida Moss"))


def test_a_piece_of_a_command_can_be_banned():
    first = read("never run rm -rf", amendment(1, command="cd build && RM -rf out"), logs(calls=[])).readings[
        0
    ]
    assert (condition(first), first.mode) == ('args.command.contains("rm -rf")', "block")


def test_a_rule_from_elsewhere_is_ranked_with_the_others_if_it_stops_the_call():
    def on(cel):
        return {"trigger": {"type": "tool", "tools": ["amend_booking"], "when": cel}, "mode": "block"}

    extra = [
        on("args.nights % 7 != 0 && args.nights > 9"),
        on("args.nights > 99"),
        on("nonsense ("),
        {"check": 3},
    ]
    readings = read("long stays go in whole weeks of nights", amendment(1, nights=12), extra=extra).readings
    found = [condition(reading) for reading in readings]
    assert "args.nights % 7 != 0 && args.nights > 9" in found
    assert "args.nights > 99" not in found


def test_what_a_reading_stops_is_counted_on_more_calls_than_are_studied():
    many = [amendment(id, nights=20 if id % 10 == 0 else 2) for id in range(1000, 1000 + 2 * MOST_STUDIED)]
    first = read("max 14 nights", amendment(1, nights=20), logs(calls=many)).readings[0]
    assert (len(first.stops), first.studied) == (2 * MOST_STUDIED // 10, 2 * MOST_STUDIED)


def test_the_search_judges_a_condition_as_the_gate_does():
    odd = [
        amendment(2, looked_up=False),
        amendment(
            3, nights="12", guests=[], payment_id=None, booking={"status": "CONFIRMED", "arrival": None}
        ),
        amendment(4, guests="many", booking={"vip": None, "payment_ids": [], "rate": "Saver"}),
    ]
    search = Search(Said(""), logs(*odd, calls=SOUND[:12]), ["amend_booking"])
    faults, dice = list(wordless_faults(search.fields)), random.Random(7)
    assert len(faults) > 30
    for chosen in [*([fault] for fault in faults), *(dice.sample(faults, 2) for _ in range(60))]:
        reading = as_reading(chosen, ["amend_booking"], "block")
        assert search.stopped_by(reading, comparisons_of(chosen)) == search.stopped_by(reading, ()), reading
