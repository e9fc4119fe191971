"""Rewording a saved rule's limit, through every way in."""

from html import unescape

import pytest

from tests.wiki.editor.posting import post
from wiki.editor.builder import Condition, Row
from wiki.forms.rules import RuleForm
from wiki.models import ProceduralRule

OLD, NEW = "More than 20% off needs a manager.", "More than 10% off needs a manager."


def on_discount(limit):
    return {"type": "tool", "tools": ["apply_discount"], "when": f"args.percent > {limit}"}


@pytest.fixture
def saved(api):
    return api.post("rules", {"trigger": on_discount(20), "action": OLD, "mode": "approve"})


def in_editor(member, saved, **edits):
    form = RuleForm(member.actor, editing=ProceduralRule.objects.get())
    return post(member, f"rules/{saved['id']}/edit", form, **edits)


def over(limit):
    return Condition([Row("percent", ">", str(limit))])


WAYS = {
    "the action": lambda m, r: m.api.patch(f"rules/{r['id']}", {"action": NEW}),
    "the trigger": lambda m, r: m.api.patch(f"rules/{r['id']}", {"trigger": on_discount(10)}),
    "the page's body": lambda m, r: m.api.patch(f"pages/{r['id']}", {"body": r["body"].replace(OLD, NEW)}),
    "a successor": lambda m, r: m.api.post(
        f"rules/{r['id']}/supersede", {"text": r["body"].replace(OLD, NEW)}
    ),
    "the editor's Then": lambda m, r: in_editor(m, r, action=NEW),
    "the editor's condition": lambda m, r: in_editor(m, r, trigger_when=over(10)),
    "the editor's template": lambda m, r: in_editor(m, r, text=r["body"].replace(OLD, NEW)),
}


@pytest.mark.parametrize("way", WAYS)
def test_words_and_condition_change_together(member, saved, play, way):
    WAYS[way](member, saved)
    rule = ProceduralRule.objects.get(status="active")
    assert (rule.title, rule.action, rule.trigger["when"]) == (NEW, NEW, "args.percent > 10")
    assert play().gate("apply_discount", {"percent": 15}).decision == "pending_approval"


def test_the_api_stops_at_a_difference_unless_it_is_meant(api, saved):
    edit = {"action": NEW, "trigger": on_discount(15)}
    refusal = api.patch(f"rules/{saved['id']}", edit, expect=400)
    assert "WORDS_AND_CONDITION_DIFFER" in str(refusal)
    assert "The words say 10, but the condition says 15." in str(refusal)
    api.patch(f"rules/{saved['id']}", edit | {"allow_difference": True})
    assert api.patch(f"rules/{saved['id']}", {"priority": "high"})["action"] == NEW
    assert api.post(f"rules/{saved['id']}/restore", {"version": 1})["body"] == saved["body"]


def test_a_new_title_with_a_number_in_it_changes_nothing_else(api, saved):
    renamed = api.patch(f"rules/{saved['id']}", {"title": "Discount policy 2027"})
    assert (renamed["action"], renamed["trigger"]) == (OLD, saved["trigger"])


def test_a_condition_that_was_sent_is_not_overruled_by_the_words(api, saved):
    refusal = api.patch(f"rules/{saved['id']}", {"action": NEW, "trigger": on_discount(20)}, expect=400)
    assert refusal["error"]["code"] == "WORDS_AND_CONDITION_DIFFER"
    assert api.get(f"rules/{saved['id']}")["version"] == saved["version"]


def test_the_editor_stops_at_a_difference_unless_it_is_meant(member, saved):
    refusal = in_editor(member, saved, action=NEW, trigger_when=over(15))
    assert refusal.status_code == 422
    assert "The words say 10, but the condition says 15." in unescape(refusal.text)
    assert (
        in_editor(member, saved, action=NEW, trigger_when=over(15), allow_difference="on").status_code == 302
    )


def test_a_draft_that_is_not_saved_yet_is_kept_in_step_too(member, play):
    play().reply()
    form = RuleForm(member.actor, rule={"text": "Refunds over $200 need a manager."})
    post(member, "rules/new", form, action="Refunds over $500 need a manager.")
    assert ProceduralRule.objects.get().trigger["when"] == "args.amount > 500"


def test_my_old_words_are_never_saved_beside_their_new_condition(member, api, saved):
    form, path = RuleForm(member.actor, editing=ProceduralRule.objects.get()), f"rules/{saved['id']}/edit"
    api.patch(f"rules/{saved['id']}", {"action": NEW})
    conflict = post(member, path, form, action=OLD.replace("a manager", "the owner"))
    assert "from 10 to 20" in conflict.text
    post(member, path, conflict.context["form"])
    assert ProceduralRule.objects.get().trigger["when"] == "args.percent > 20"


def test_the_editor_can_be_told_to_leave_the_condition(member, saved):
    in_editor(member, saved, action=NEW, allow_difference="on")
    assert ProceduralRule.objects.get().trigger["when"] == "args.percent > 20"
