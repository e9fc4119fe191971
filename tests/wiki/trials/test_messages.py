from dataclasses import replace

import pytest

from naturali.turns.facts import TurnFacts
from wiki.engine.spec import RuleSpec, Scope
from wiki.services.rules import create_rule
from wiki.trials.drafts import find_overlaps
from wiki.trials.messages import try_message
from wiki.triggers.always import Always
from wiki.triggers.event import Event
from wiki.triggers.keyword import Keyword
from wiki.triggers.semantic import Semantic
from wiki.triggers.tool import ToolUse

REFUND = Keyword(phrases=("refund",))
ASKS_FOR_REFUND = Semantic(text="the user asks for a refund")


def save(actor, trigger, **fields):
    return create_rule(actor=actor, fields=RuleSpec(trigger, "The saved action.", **fields).to_json())


@pytest.mark.parametrize(
    ("trigger", "reason"),
    [
        (REFUND, 'does not mention "refund"'),
        (ASKS_FOR_REFUND, "not close enough"),
        (ToolUse(tools=("issue_refund",)), "when the agent calls issue_refund"),
        (Event(name="tool.failed"), "when a tool call fails"),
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
    saved = save(actor, Semantic(text="the user asks how long a refund takes"))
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
        (REFUND, Keyword(phrases=("Refunds",)), "high", [("same_trigger", "draft")]),
        (REFUND, REFUND, "low", [("same_trigger", "other")]),
        (REFUND, REFUND, "normal", [("same_trigger", "")]),
        (REFUND, Keyword(phrases=("late refund", "delay")), "high", [("same_words", "")]),
        (REFUND, ASKS_FOR_REFUND, "high", [("same_words", "")]),
        (
            ASKS_FOR_REFUND,
            Semantic(text="the customer wants their money refunded"),
            "high",
            [("similar", "")],
        ),
        (ASKS_FOR_REFUND, Semantic(text="the user forgot their password"), "high", []),
        (ToolUse(tools=("issue_*",)), ToolUse(tools=("issue_refund",)), "high", [("same_tool", "")]),
        (ToolUse(tools=("*",), except_tools=("issue_refund",)), ToolUse(tools=("issue_refund",)), "high", []),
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
