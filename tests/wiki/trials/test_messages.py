from dataclasses import replace

import pytest

from naturali.turns.facts import TurnFacts
from wiki.engine.spec import Always, Event, Keyword, RuleSpec, Scope, Semantic, ToolUse
from wiki.services.rules import create_rule
from wiki.trials.drafts import find_overlaps
from wiki.trials.messages import try_message

REFUND = Keyword(("refund",))
ASKS_FOR_REFUND = Semantic("the user asks for a refund")


def save(actor, trigger, **fields):
    return create_rule(actor=actor, fields=RuleSpec(trigger, "The saved action.", **fields).to_json())


@pytest.mark.parametrize(
    ("trigger", "reason"),
    [
        (REFUND, 'does not mention "refund"'),
        (ASKS_FOR_REFUND, "not close enough"),
        (ToolUse(("issue_refund",)), "when the agent calls issue_refund"),
        (Event("tool.failed"), "when a tool call fails"),
    ],
)
def test_a_draft_says_why_it_did_not_fire(project, trigger, reason):
    trial = try_message(project.id, RuleSpec(trigger, "Be kind."), "When do you open?")
    assert not trial.fired
    assert reason in trial.reason


def test_a_draft_names_the_clause_that_fired_it(project):
    trial = try_message(
        project.id, RuleSpec(ASKS_FOR_REFUND, "Be kind."), "The hat is too small. I want a refund."
    )
    assert (trial.fired, trial.clause) == (True, "I want a refund.")


def test_a_draft_names_its_rival_and_an_edit_is_not_its_own(actor):
    saved = save(actor, Semantic("the user asks how long a refund takes"))
    draft, message = RuleSpec(ASKS_FOR_REFUND, "Be kind."), "How long does a refund take?"
    trial = try_message(actor.project_id, draft, message)
    assert (trial.fired, trial.in_context, trial.rival.id) == (False, True, saved.id)
    assert try_message(actor.project_id, replace(draft, id=saved.id), message).fired


def test_a_draft_is_tried_within_its_scope_unless_a_turn_is_given(project):
    draft = RuleSpec(REFUND, "Be kind.", scope=Scope(tenant="acme"))
    assert try_message(project.id, draft, "refund").fired
    assert "outside" in try_message(project.id, draft, "refund", facts=TurnFacts(tenant="globex")).reason


@pytest.mark.parametrize(
    ("saved", "trigger", "priority", "expected"),
    [
        (REFUND, Keyword(("Refunds",)), "high", [("same_trigger", "draft")]),
        (REFUND, REFUND, "low", [("same_trigger", "other")]),
        (REFUND, REFUND, "normal", [("same_trigger", "")]),
        (REFUND, Keyword(("late refund", "delay")), "high", [("same_words", "")]),
        (REFUND, ASKS_FOR_REFUND, "high", [("same_words", "")]),
        (ASKS_FOR_REFUND, Semantic("the customer wants their money refunded"), "high", [("similar", "")]),
        (ASKS_FOR_REFUND, Semantic("the user forgot their password"), "high", []),
        (ToolUse(("issue_*",)), ToolUse(("issue_refund",)), "high", [("same_tool", "")]),
        (ToolUse(("*",), ("issue_refund",)), ToolUse(("issue_refund",)), "high", []),
        (Always(), Always(), "high", []),
    ],
)
def test_overlaps_name_the_winner(actor, saved, trigger, priority, expected):
    save(actor, saved)
    overlaps = find_overlaps(actor.project_id, RuleSpec(trigger, "Be kind.", priority=priority))
    assert [(overlap.kind, overlap.winner) for overlap in overlaps] == expected


def test_rules_for_different_tenants_do_not_overlap(actor):
    save(actor, REFUND, scope=Scope(tenant="acme"))
    assert find_overlaps(actor.project_id, RuleSpec(REFUND, "Be kind.", scope=Scope(tenant="globex"))) == []
