"""The same chats under the same rules, in a project that masks everything and in one that masks nothing."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from naturali.masking.kinds import KINDS
from naturali.turns.models import Generation
from naturali.turns.replay import replay_turn
from tests.masking.cards import CARD, DIGITS, OTHER_CARD, PASSWORD, TYPED, leaks
from wiki.models import Firing

pytestmark = pytest.mark.django_db

ON_CHARGES = {"type": "tool", "tools": ["charge"]}
CHECKS = [
    {"type": "user_says", "phrases": ["737"]},
    {"type": "user_says", "phrases": ["card"]},
    {"type": "expression", "cel": 'string(args.card).startsWith("4539")'},
    {"type": "expression", "cel": 'args.email.endsWith("@example.com") && message.contains(args.login)'},
    {"type": "expression", "cel": "records.order.card == string(args.card)"},
    {"type": "called_before", "tools": ["get_order"], "same_args": ["email"]},
    {"type": "at_most", "count": 1, "per": ["card"], "within": "tenant"},
    {"type": "at_most", "count": 2, "per": ["email"], "within": "tenant"},
    {"type": "budget", "argument": "amount", "limit": 100, "per": ["card"], "within": "tenant"},
]
RULES = [
    *({"trigger": ON_CHARGES, "check": check, "mode": "observe"} for check in CHECKS),
    {"trigger": ON_CHARGES | {"when": "args.amount > 80 && size(string(args.card)) == 16"}, "mode": "block"},
    *({"trigger": {"type": "keyword", "phrases": [word]}} for word in ("4539", "card", "ending")),
    {"trigger": {"type": "always"}, "check": {"type": "never_says", "phrases": ["6362"]}, "mode": "block"},
    {"trigger": {"type": "always"}, "check": {"type": "says", "phrases": ["card"]}},
]


def chat(api, agent, conversation, card, email, amount):
    """A look-up in one turn, and a charge in the next. Returns the decisions."""

    def begin(text):
        body = {"agent_id": agent, "conversation_id": conversation}
        return f"turns/{api.post('turns', body | {'messages': [{'role': 'user', 'content': text}]})['id']}"

    turn = begin(f"I am {email}, password: {PASSWORD}")
    api.post(
        f"{turn}/tool-calls",
        {"id": "a", "name": "get_order", "arguments": {"order_id": "A1", "email": email}},
    )
    api.post(
        f"{turn}/tool-results",
        {"tool_call_id": "a", "output": json.dumps({"order_id": "A1", "card": DIGITS})},
    )
    api.post(f"{turn}/complete", {"messages": []})
    turn = begin(TYPED if amount > 50 else "Go on")
    arguments = {"order_id": "A1", "card": card, "email": email, "login": PASSWORD, "amount": amount}
    gated = api.post(f"{turn}/tool-calls", {"id": "b", "name": "charge", "arguments": arguments})
    checked = api.post(f"{turn}/reply", {"content": f"Paid with {card}"})
    api.post(f"{turn}/complete", {"messages": [{"role": "assistant", "content": f"Paid with {card}"}]})
    return gated["decision"], checked["decision"]


def verdicts_of(person, kinds):
    api = person.api
    api.patch(api.base, {"masked_kinds": kinds})
    agent = api.post("agents", {"name": "Support"})["id"]
    for number, rule in enumerate(RULES):
        api.post("rules", rule | {"action": f"Rule {number}."})
    charges = [
        (DIGITS, "ana@example.com", 60),
        (int(DIGITS), "Ana@Example.com", 60),
        (CARD, "ana@example.com", 90),
        (OTHER_CARD, "ben@example.org", 90),
        (OTHER_CARD, "ben@example.org", 10),
    ]
    decisions = [chat(api, agent, f"chat {number}", *each) for number, each in enumerate(charges)]
    turns = list(Generation.objects.filter(project=person.project).order_by("created_at"))
    turns.append(replay_turn(actor=person.actor, generation_id=turns[3].id))
    fired = [
        sorted(Firing.objects.filter(generation=turn).values_list("action", "verdict")) for turn in turns
    ]
    return decisions, fired


def test_checks_and_triggers_give_the_same_verdicts(owner, outsider):
    masked = verdicts_of(owner, list(KINDS))
    assert leaks() == set()
    decisions, fired = verdicts_of(outsider, [])
    assert masked == (decisions, fired)
    assert {each for pair in decisions for each in pair} == {"allow", "block"}
    seen = {each for turn in fired for each in turn}
    for number in (0, 2, 3, 4, 6, 7, 8):
        assert {(f"Rule {number}.", "followed"), (f"Rule {number}.", "ignored")} <= seen


def test_a_turn_with_nothing_to_mask_takes_no_more_statements(api, agent):
    def statements(kinds):
        api.patch(api.base, {"masked_kinds": kinds})
        with CaptureQueriesContext(connection) as queries:
            chat_with_nothing(api, agent.id, f"chat {kinds}")
        assert not any(
            '"projects_project"' in each["sql"].partition(" JOIN ")[0].partition("FROM")[2]
            for each in queries
        )
        assert not any("kept_values" in each["sql"] for each in queries if each["sql"].startswith("UPDATE"))
        return len(queries)

    statements(["iban"])
    assert statements(list(KINDS)) == statements([])


def chat_with_nothing(api, agent, conversation):
    body = {
        "agent_id": agent,
        "conversation_id": conversation,
        "messages": [{"role": "user", "content": "Hi"}],
    }
    turn = f"turns/{api.post('turns', body)['id']}"
    api.post(f"{turn}/tool-calls", {"id": "a", "name": "get_order", "arguments": {"order_id": "A1"}})
    api.post(f"{turn}/complete", {"messages": [{"role": "assistant", "content": "Hello"}]})


def test_a_backtest_counts_by_stand_ins_as_the_gate_would_by_values(api, play):
    for card in (DIGITS, OTHER_CARD, int(DIGITS)):
        turn = play(TYPED)
        turn.call("charge", {"card": card})
        turn.reply()
    once = {"type": "at_most", "count": 1, "per": ["card"], "within": "tenant"}
    rule = {"trigger": ON_CHARGES, "check": once, "action": "Once a card.", "mode": "block"}
    assert api.post("rules/backtest", {"rule": rule})["ignored"] == 1


def test_a_pin_that_equals_an_amount_leaves_the_budget_whole(rule, play):
    rule("block", check={"type": "budget", "argument": "amount", "limit": 1_000_000, "within": "tenant"})
    asked = [("Send 100000. My PIN is 100000", 100_000), ("Send a little", 5), ("Send a lot", 950_000)]
    decisions = [play(said).call("charge", {"amount": amount}).decision for said, amount in asked]
    assert decisions == ["allow", "allow", "block"]
