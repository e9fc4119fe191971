"""What reviewers write and do on a call with masked values."""

import pytest

from approvals.forms.arguments import EditForm
from approvals.models import Approval


@pytest.fixture
def item(rule, play):
    rule("approve")
    arguments = {"card": 4111111111111111, "cvv": "737", "amount": 900}
    turn = play("Charge me", tools=[TOOL])
    return Approval.objects.get(pk=turn.call("charge", arguments).approval_id)


PARAMETERS = {"type": "object", "properties": {"card": {"type": "integer"}}}
TOOL = {"type": "function", "function": {"name": "charge", "parameters": PARAMETERS}}


@pytest.mark.parametrize(
    "reason", ["Never charge card 4111111111111111", "Not this card", "Never use cvv 737"]
)
def test_a_rejection_that_names_a_masked_value_still_gives_a_rule(item, reviewer, reason):
    reviewer.api.post(f"approvals/{item.id}/reject", {"reason": reason})
    draft = reviewer.api.get(f"approvals/{item.id}/rule-draft")
    conditions = [each["rule"]["trigger"]["when"] for each in [draft, *draft["alternatives"]]]
    assert not any(conditions)
    saved = reviewer.api.post(f"approvals/{item.id}/save-as-rule")
    assert "#" not in saved["action"] and "4111111111111111" not in str(saved)


def test_a_note_does_not_tell_which_guess_was_right(item, reviewer):
    noted = reviewer.api.post(f"approvals/{item.id}/notes", {"text": "cvv 736 cvv 737"})
    assert noted["notes"][0]["text"] == "cvv [security code] cvv [security code]"


def test_the_card_explains_a_stand_in_and_an_edit_keeps_its_number(item, reviewer, api, project):
    card = f"/p/{project.id}/approvals/{item.id}"
    assert "the tool gets the real value" in reviewer.client.get(card).text
    shown = {name: field.initial or "" for name, field in EditForm(item).fields.items()}
    assert shown["arguments.card"] == item.arguments["card"]
    reviewer.client.post(f"{card}/edit", shown | {"arguments.amount": "90"})
    released = api.post(f"approvals/{item.id}/release")["arguments"]
    assert released == {"card": 4111111111111111, "cvv": "737", "amount": 90}
