"""Marks between rules: the prompt, the trace and the pages tell one story."""

from html import unescape

import pytest

from wiki.models import Firing

ON_REFUND = {"type": "tool", "tools": ["issue_refund"]}
MENTIONS = {"type": "keyword", "phrases": ["refund"]}
MENTIONS_MONEY = {"type": "keyword", "phrases": ["money"]}


@pytest.fixture
def rule(api):
    return lambda trigger, action, **more: api.post("rules", {"trigger": trigger, "action": action, **more})[
        "id"
    ]


def page_of(person, id):
    return unescape(person.client.get(f"/p/{person.project.pk}/rules/{id}").text)


@pytest.mark.parametrize("marker_is_superseded", [False, True])
def test_a_successor_takes_over_the_conflict(api, rule, play, marker_is_superseded):
    low = rule(MENTIONS, "Offer credit.", priority="low")
    high = rule(MENTIONS_MONEY, "Pay back.", conflicts_with=[low])
    if marker_is_superseded:
        api.post(f"rules/{high}/supersede", {"trigger": MENTIONS_MONEY, "action": "Pay back at once."})
    else:
        successor = {"trigger": MENTIONS, "action": "Offer credit first.", "priority": "low"}
        new = api.post(f"rules/{low}/supersede", successor)["id"]
        assert api.get(f"rules/{high}")["conflicts_with"] == [new]
    told = play("A refund, I want my money").instructions
    assert ("Pay back" in told, "Offer credit" in told) == (True, False)


def test_a_successors_own_mark_is_the_later_word(api, rule, play):
    low = rule(MENTIONS, "Offer credit.", priority="low")
    high = rule(MENTIONS_MONEY, "Pay back.", conflicts_with=[low])
    successor = {"trigger": MENTIONS, "action": "Say sorry.", "priority": "low", "compatible_with": [high]}
    api.post(f"rules/{low}/supersede", successor)
    assert "Say sorry." in play("A refund, I want my money").instructions


def test_a_compatible_mark_is_passed_on_too(api, rule, play):
    low = rule(MENTIONS, "Offer credit.", priority="low")
    rule(MENTIONS, "Say sorry.", compatible_with=[low])
    api.post(f"rules/{low}/supersede", {"trigger": MENTIONS, "action": "Offer a voucher.", "priority": "low"})
    assert "Offer a voucher." in play("A refund").instructions


def test_of_two_tool_rules_the_lower_is_left_out_and_still_stops_calls(owner, rule, play):
    low = rule(ON_REFUND, "Never refund.", priority="low", mode="block")
    high = rule(ON_REFUND, "Refund at once.", conflicts_with=[low])
    turn = play("Hello")
    assert ("Refund at once." in turn.instructions, "Never refund." in turn.instructions) == (True, False)
    assert turn.gate("issue_refund", {"order_id": "A", "amount": 5}).decision == "block"
    assert turn.generation.steps.get(kind="wiki.rules").data["overridden"] == {low: high}
    assert Firing.objects.get(rule_id=low).overridden_by_id == high
    assert "the other is left out of the prompt whenever this one's tool is on offer" in page_of(owner, high)
    assert "this one is left out of the prompt whenever that one's tool is on offer" in page_of(owner, low)
    assert "It still stops calls." in page_of(owner, low)


def test_at_equal_priority_or_with_one_inactive_nothing_gives_way(owner, api, rule, play):
    one = rule(ON_REFUND, "Ask why.")
    other = rule(ON_REFUND, "Ask nothing.", conflicts_with=[one])
    assert all(words in play().instructions for words in ("Ask why.", "Ask nothing."))
    assert "asked to address both" in page_of(owner, one)
    api.patch(f"rules/{other}", {"status": "inactive", "priority": "high"})
    assert "neither gives way" in page_of(owner, one)
