"""The guard, with the real embedder and no database."""

from pathlib import Path

import pytest

from memory.decision import Neighbour, Thresholds, decide_write, suspect_conflict
from naturali.embeddings import get_embedder

BOTH_HOLD = [
    line.split("\t") for line in (Path(__file__).parent / "data/both_hold.tsv").read_text().splitlines()
]


def similarity(a, b):
    return float(get_embedder().embed(a) @ get_embedder().embed(b))


def outcome(stored, written, cosine=None):
    neighbour = Neighbour("mem_1", stored, cosine or similarity(stored, written))
    return decide_write(written, [neighbour], Thresholds()).outcome


def suspicion(older, newer):
    return suspect_conflict(older, newer, cosine=similarity(older, newer), similarity=similarity)


@pytest.mark.parametrize(
    ("stored", "written", "expected"),
    [
        ("Customer is allergic to peanuts", "Customer is not allergic to peanuts", "superseded"),
        (
            "The refund limit for Gold customers is $500",
            "The refund limit for Gold customers is $200",
            "superseded",
        ),
        ("Order 1001 was delivered late", "Order 1002 was delivered late", "created"),
        ("Alice reports to Bob", "Bob reports to Alice", "created"),
        ("客户喜欢电子邮件", "客户讨厌电子邮件", "created"),
    ],
)
def test_pairs_above_the_duplicate_line_are_not_dropped(stored, written, expected):
    assert similarity(stored, written) > Thresholds().duplicate
    assert outcome(stored, written) == expected


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        ("Can be phoned", "Cannot be phoned"),
        ("Doesn’t want the newsletter", "Wants the newsletter"),
        ("Renews on 3 May", "Renews on 8 May"),
        ("Customer has two children", "Customer has three children"),
        ("The balance is 40", "The balance is -40"),
        ("The balance is $40", "The balance is -$40"),
        ("The dose is 5 mg", "The dose is .5 mg"),
        ("The price is $40", "The price is €40"),
        ("Ana's email is ana@example.com", "Ana's email is ana@example.org"),
        ("Customer is a Gold member", "Customer was a Gold member"),
        ("Customer is allergic to peanuts", "Customer is allergic to peanuts and shellfish"),
        ("Customer owns a kettle", "Customer owns a toaster and a kettle"),
        ("Customer owns a kettle", "Customer owns a kettle and a coffee grinder"),
        ("Is allergic to peanuts", "Customer is severely allergic to peanuts"),
        ("Customer lives in Lisbon", "Customer lives in Lisbon, Portugal"),
        ("Customer avoids dairy", "Customer avoids dairy because of migraines"),
    ],
)
def test_a_correction_replaces_the_stored_memory_however_alike_they_look(stored, written):
    assert outcome(stored, written, cosine=1.0) == "superseded"


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        ("Customer prefers email", "The customer prefers email."),
        ("Customer does not eat meat", "customer doesn't eat meat"),
        ("Customer has 2 children", "Customer has two children"),
        ("Ana's email address is ana@example.com", "Ana's email is Ana@example.com"),
        ("The capital of Peru is Lima", "Lima is Peru's capital"),
        ("Customer likes tea and coffee", "Customer likes coffee and tea"),
        ("Customer is allergic to peanuts and shellfish", "Customer is allergic to peanuts"),
        ("Customer wants to mend the lamp", "Customer wants to repair the lamp"),
    ],
)
def test_a_rewording_that_says_nothing_new_is_skipped(stored, written):
    assert outcome(stored, written, cosine=0.97) == "skipped"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *BOTH_HOLD,
        ("Ana is allergic to peanuts", "Ana is allergic to peanut oil"),
        ("Ana is allergic to peanuts", "Ana is allergic to peanut and sesame oil"),
        ("Ana is allergic to nuts", "Ana is allergic to pine nuts"),
        ("Owns an iPhone 15", "Owns an iPhone 15 case"),
        ("Owns an iPhone 15", "Owns an iPhone 15 case and a charger"),
        ("Owns a car and a bike", "Owns a car seat and a bike"),
        ("Customer drinks milk", "Customer drinks oat milk"),
        ("Customer needs a wheelchair", "Customer needs a ramp for a wheelchair"),
        ("Customer prefers email", "Customer prefers email for invoices"),
        ("The limit is $500", "The limit is $500 per day"),
        ("Customer lives in Kansas", "Customer lives in Kansas City"),
        ("Customer has a new phone", "Customer has a new phone number"),
        ("Owns a phone", "Owns a phone and tablet stand"),
        ("Owns a clothing shop", "Owns a clothing shop brand"),
        ("Takes aspirin", "Takes aspirin when travelling"),
        ("Ana works at Acme", "Ana's brother works at Acme"),
        ("The customer is allergic to nuts", "The customer's son is allergic to nuts"),
        ("The customer is allergic to nuts", "The customer's roommate is allergic to nuts"),
        ("Ana works at Acme", "Ana's landlord works at Acme"),
        ("The refund limit is $500", "The refund limit for Gold customers is $500"),
        ("The customer returned the tub", "The customer returned the tube"),
        ("Prefers email over phone", "Prefers phone over email"),
        ("Flies from Paris to Rome", "Flies to Paris from Rome"),
        ("Likes tea but not coffee", "Likes coffee but not tea"),
        ("Alice is Bob's manager", "Bob is Alice's manager"),
        ("Alice paid Bob", "Alice was paid by Bob"),
        ("Ana is a manager", "Ana has a manager"),
        ("The customer is a smoker", "The customer is a former smoker"),
        ("The customer does not eat fish", "The customer does not eat raw fish"),
        ("Ana is the employer", "Ana is the employee"),
        ("He pays the invoices", "She pays the invoices"),
        ("The voucher code is aB3x", "The voucher was Ab3X"),
        ("The order number is 1001", "The order number is 1002"),
        ("The refund was $40", "The refund was $60"),
        ("客户住在上海", "客户的母亲住在上海"),
        ("Room 4 is booked", "Room 5 is booked"),
        ("Feels 😀 about the repair", "Feels 😡 about the repair"),
    ],
)
def test_facts_that_may_both_hold_are_both_kept_whatever_the_cosine(one, other):
    assert outcome(one, other, cosine=1.0) == outcome(other, one, cosine=1.0) == "created"


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        ("Customer's blood type is O+", "Customer's blood type is O-"),
        ("The customer's phone is a Pixel 7 Pro", "The customer's phone is a Pixel 7"),
        ("The customer's shirt size is extra large", "The customer's shirt size is large"),
        ("The customer lives in West Virginia", "The customer lives in Virginia"),
        ("The order is over $50", "The order is $50"),
        ("The customer was allergic to nuts and eggs", "The customer is allergic to nuts"),
    ],
)
def test_a_shorter_text_that_may_be_a_correction_is_kept_and_listed(stored, written):
    assert outcome(stored, written, cosine=1.0) == "created"
    assert suspicion(stored, written)


@pytest.mark.parametrize(
    ("stored", "written"),
    [("Kunde ist nicht allergisch", "Kunde ist allergisch"), ("客户不喜欢电话", "客户喜欢电话")],
)
def test_a_negation_in_another_language_is_never_taken_for_a_detail(stored, written):
    assert "skipped" not in (outcome(stored, written, cosine=1.0), outcome(written, stored, cosine=1.0))


def test_nothing_is_replaced_below_the_supersede_threshold():
    assert outcome("Can be phoned", "Cannot be phoned", cosine=0.89) == "created"


def test_a_correction_finds_its_memory_behind_a_nearer_one():
    neighbours = [
        Neighbour("other", "Order 1002 is late", 0.97),
        Neighbour("same", "Order 1001 is not late", 0.93),
    ]
    decision = decide_write("Order 1001 is late", neighbours, Thresholds())
    assert (decision.outcome, decision.neighbour.id) == ("superseded", "same")


@pytest.mark.parametrize(
    "text", ["", "?!", "the", "not", "'s", "of", "A", "9" * 5000, "word " * 4000, "a@" * 4000]
)
def test_odd_text_is_decided_without_error(text):
    assert (
        outcome("Ana is not here", text, cosine=1.0)
        == outcome(text, "Ana is not here", cosine=1.0)
        == "created"
    )


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Plan is Basic", "Plan is Pro"),
        ("Customer lives in Lisbon", "Customer lives in Porto"),
        ("Customer prefers email", "Customer prefers phone"),
        ("Ana works at Acme", "Ana is employed by Globex"),
        ("Ana's favourite colour is green", "Ana's favourite colour is blue"),
        ("Alice reports to Bob", "Bob reports to Alice"),
        ("Customer likes spicy food", "Customer dislikes spicy food"),
        ("Customer lives in Lisbon", "Customer no longer lives in Lisbon"),
        ("Ana's address is 8 Rua das Flores, Porto", "Ana's address is 120 Avenida da Igreja, Lisbon"),
        ("The phone number is +351 912 555 014", "The phone number is +351 933 555 871"),
        ("The customer drinks 2 bags a month", "The customer drinks 4 bags a month"),
        ("The customer's phone is a Pixel 7", "The customer's phone is a Pixel 7 Pro"),
        ("Ana is vegetarian", "Ana is not vegetarian"),
        ("客户喜欢电子邮件", "客户讨厌电子邮件"),
    ],
)
def test_a_probable_contradiction_is_listed(older, newer):
    assert suspicion(older, newer).is_twin is False


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Order 1001 was delivered late", "Order 1002 was delivered late"),
        ("Ana works at Acme", "Ana's brother works at Globex"),
        ("Ana lives in Lisbon", "Ben lives in Porto"),
        ("Ana speaks French", "Ana speaks German"),
        ("Ana's billing address is 5 Mill Lane", "Ana's shipping address is 5 Mill Lane"),
        ("Ana lives in Lisbon", "Ana works at Acme"),
    ],
)
def test_facts_about_different_things_are_not_listed(older, newer):
    assert suspicion(older, newer) is None
