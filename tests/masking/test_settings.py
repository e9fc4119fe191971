import pytest
from django.core.management import call_command

from naturali.projects.models import AuditEvent
from tests.masking.cards import CARD

pytestmark = pytest.mark.django_db


def test_an_admin_chooses_the_kinds_in_the_api(api, member):
    assert api.get(api.base)["masked_kinds"] == ["card", "credential"]
    assert api.patch(api.base, {"masked_kinds": ["iban", "iban"]})["masked_kinds"] == ["iban"]
    assert "masked_kinds" in api.patch(api.base, {"masked_kinds": ["shoe"]}, expect=400)["error"]["message"]
    member.api.patch(api.base, {"masked_kinds": []}, expect=403)
    assert AuditEvent.objects.get(action="project.updated").data == {"fields": ["masked_kinds"]}


@pytest.mark.django_db(transaction=True)
def test_an_admin_chooses_the_kinds_on_the_settings_page(admin, open_page):
    page = open_page(admin, "settings")
    page.get_by_label("Email addresses").check()
    page.get_by_label("Passwords, keys and tokens").uncheck()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Settings saved.").wait_for()
    admin.project.refresh_from_db()
    assert admin.project.masked_kinds == ["card", "email"]


def test_a_condition_on_a_stand_in_is_refused(api, play):
    trigger = {
        "type": "tool",
        "tools": ["charge"],
        "when": f'args.card == "{play(CARD).generation.user_text}"',
    }
    refusal = api.post("rules", {"trigger": trigger, "action": "Not this card.", "mode": "block"}, expect=400)
    assert "stands for a masked value" in refusal["error"]["message"]


def test_an_operator_sees_what_would_be_masked_in_a_log(tmp_path, capsys):
    log = tmp_path / "log.jsonl"
    log.write_text(f'{{"text": "Use {CARD}"}}\n{{"text": "ana@example.com"}}\n')
    call_command("evaluate_masking", log, "--show")
    printed = capsys.readouterr().out
    assert ": card 1, in" in printed and "Use [card ending 1486" in printed
