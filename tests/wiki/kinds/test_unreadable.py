"""A stored rule whose kind this server does not know, as after a downgrade."""

import pytest

from naturali.turns.models import Decision
from tests.wiki.editor.page import open_editor, submit
from wiki.models import ProceduralRule

REFUND = {"order_id": "A", "amount": 5}
UNKNOWN = {"type": "moon_phase", "phase": "full"}
COLUMNS = {"trigger": "trigger", "check": "check_json"}
either_part = pytest.mark.parametrize("part", COLUMNS)


@pytest.fixture
def stored(api):
    def stored(part, mode="block", written=UNKNOWN):
        on_refund = {"type": "tool", "tools": ["issue_refund"]}
        rule = api.post("rules", {"trigger": on_refund, "action": "Wait for the moon.", "mode": mode})
        ProceduralRule.objects.filter(pk=rule["id"]).update(**{COLUMNS[part]: written})
        return rule["id"]

    return stored


@either_part
def test_as_a_gate_it_asks_a_person(stored, play, part):
    stored(part)
    attempt = play().gate("issue_refund", REFUND)
    assert attempt.decision == Decision.HOLD
    assert f'this server cannot read the {part} "moon_phase"' in attempt.reason


def test_so_does_a_known_kind_with_a_field_that_is_not(stored, play):
    stored("check", written={"type": "at_most", "count": 5, "per_moon": True})
    assert play().gate("issue_refund", REFUND).decision == Decision.HOLD


@pytest.mark.parametrize(("part", "verdicts"), [("trigger", []), ("check", ["unchecked"])])
def test_otherwise_it_stops_nothing_and_judges_nobody(stored, play, part, verdicts):
    stored(part, mode="instruct")
    turn = play()
    assert turn.call("issue_refund", REFUND).decision == "allow"
    assert [firing.verdict for firing in turn.reply().firings.all()] == verdicts


@either_part
def test_its_page_says_so_and_it_can_be_retired_as_it_is(stored, owner, part):
    id = stored(part)
    assert "cannot read a part of this rule" in owner.client.get(f"/p/{owner.project.id}/rules").text
    assert f"cannot read the {part}" in owner.client.get(f"/p/{owner.project.id}/rules/{id}").text
    retired = owner.api.patch(f"rules/{id}", {"status": "inactive"})
    assert (retired["status"], retired[part]) == ("inactive", UNKNOWN)
    assert f'{part.capitalize()}: unreadable "moon_phase"' in retired["body"]


@either_part
def test_neither_its_template_nor_its_export_is_read_as_another_kind(stored, api, outsider, part):
    body = api.patch(f"rules/{stored(part, mode='instruct')}", {"priority": "low"})["body"]
    refusal = outsider.api.post("rules", {"text": body}, expect=400)
    assert refusal["error"]["message"].startswith(f"{part}.type must be one of")
    export = {"filename": "rules.yaml", "content": api.send("GET", "rules/export").text}
    imported = outsider.api.post("rules/import", export)
    assert imported["rules"] == []
    assert any(f"{part}.type must be one of" in line["reason"] for line in imported["skipped"])


def test_the_editor_keeps_such_a_check_until_another_is_chosen(stored, owner):
    path = f"rules/{stored('check')}/edit"
    assert submit(owner, path, open_editor(owner, path), action="Wait.").status_code == 302
    assert ProceduralRule.objects.values_list("action", "check_json").get() == ("Wait.", UNKNOWN)
    assert submit(owner, path, open_editor(owner, path), check_type="user_agrees").status_code == 302
    assert ProceduralRule.objects.get().check_json == {"type": "user_agrees"}


def test_the_editor_asks_for_another_trigger(stored, owner):
    path = f"rules/{stored('trigger')}/edit"
    refusal = submit(owner, path, open_editor(owner, path))
    assert refusal.context["form"].non_field_errors() == ["Choose when the rule applies."]
