"""A rule's `review` through each way of writing a rule."""

import pytest
import yaml

from wiki.models import ProceduralRule

RULE = {
    "trigger": {"type": "tool", "tools": ["wire_money"]},
    "action": "A person checks each transfer.",
    "mode": "approve",
}
TWO_ADMINS = {"role": "admin", "approvals": 2, "expires_in": "4h"}


@pytest.fixture
def rule(api, admin):
    return api.post("rules", RULE | {"review": TWO_ADMINS})


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"review": {"role": "viewer"}}, "review.role", "reviewer, member, admin, owner"),
        ({"review": {"approvals": 3}}, "review.approvals", "must be 1 or 2"),
        ({"review": {"approvals": True}}, "review.approvals", "must be 1 or 2"),
        ({"review": {"expires_in": "soon"}}, "review.expires_in", "such as 15m"),
        ({"review": {"expires_in": 0}}, "review.expires_in", "such as 15m"),
        ({"review": {"expires_in": "31d"}}, "review.expires_in", "over 30 days"),
        ({"review": {"members": "dana"}}, "review.members", "must be a list"),
        ({"review": {"members": ["outsider@example.com"]}}, "review.members", "not among the people"),
        ({"review": {"members": ["viewer@example.com"]}}, "review.members", "not among the people"),
        ({"review": {"approvers": 2}}, "review.approvers", "Unknown field"),
        ({"review": TWO_ADMINS, "mode": "block"}, "review", 'needs the mode "approve"'),
    ],
)
def test_a_review_that_cannot_work_is_refused(api, outsider, viewer, fields, field, words):
    message = api.post("rules", RULE | fields, expect=400)["error"]["message"]
    assert field in message and words in message


def test_a_global_rule_names_no_people(superadmin, reviewer):
    fields = RULE | {"scope": {"global": True}, "review": {"members": [reviewer.user.email]}}
    assert "Give it a role" in superadmin.api.post("rules", fields, expect=400)["error"]["message"]


def test_a_review_that_says_nothing_is_none(api):
    assert api.post("rules", RULE | {"review": {"approvals": 1, "members": []}})["review"] is None


def test_it_stays_through_other_edits_and_passes_to_a_successor(api, rule):
    address = f"rules/{rule['id']}"
    assert api.patch(address, {"priority": "high"})["review"] == TWO_ADMINS
    assert api.patch(address, {"text": rule["body"].replace("A person", "Someone")})["review"] == TWO_ADMINS
    assert api.post(f"{address}/supersede", RULE | {"action": "Ask first."})["review"] == TWO_ADMINS


@pytest.mark.parametrize("change", [{"mode": "block"}, {"review": None}])
def test_it_goes_with_the_mode_and_comes_back_with_its_version(api, rule, owner, project, change):
    address = f"rules/{rule['id']}"
    changed = api.patch(address, change)
    assert changed["review"] is None and "no longer says who decides" in changed["warnings"][0]
    assert api.post(f"{address}/restore", {"version": 1})["review"] == TWO_ADMINS
    assert "Decided by: two admins, within 4 hours" in owner.client.get(f"/p/{project.id}/{address}").text
    assert api.post(f"{address}/restore", {"version": 2})["review"] is None


def test_a_rule_can_be_edited_after_a_reviewer_has_left(api, reviewer):
    rule = api.post("rules", RULE | {"review": {"members": ["Reviewer@Example.com"]}})
    api.delete(f"members/{reviewer.user.id}")
    edited = api.patch(f"rules/{rule['id']}", {"priority": "high"})
    assert edited["review"]["members"] == ["reviewer@example.com"]
    assert "reviewer@example.com is not a reviewer in this project." in edited["warnings"]


@pytest.mark.parametrize("way", ["apply", "import"])
def test_a_file_carries_it_to_a_project_that_lacks_its_people(api, reviewer, outsider, way):
    review = {"members": [reviewer.user.email], "approvals": 1, "expires_in": 600}
    api.post("rules", RULE | {"review": review})
    content = api.send("GET", "rules/export").text
    reply = outsider.api.post(f"rules/{way}", {"content": content})
    assert "so the admins decide" in str(reply)
    assert ProceduralRule.objects.get(project=outsider.project).review == review
    assert outsider.api.send("GET", "rules/export").text == content


def test_a_file_changes_it_and_a_change_made_here_is_drift(api, rule):
    file = yaml.safe_load(api.send("GET", "rules/export").text)
    file["rules"][0]["review"]["approvals"] = 1
    content = yaml.safe_dump(file)
    assert len(api.post("rules/apply", {"content": content})["updated"]) == 1
    api.patch(f"rules/{rule['id']}", {"review": TWO_ADMINS})
    assert "review.approvals" in str(
        api.post("rules/apply", {"content": content, "dry_run": True})["drifted"]
    )


@pytest.mark.parametrize(
    ("action", "warns"),
    [
        ("Transfers need two approvals.", True),
        ("Get a second manager approval.", True),
        ("It must be signed off by two doctors.", True),
        ("Follow the four-eyes principle.", True),
        ("Two refunds in a day need approval.", False),
    ],
)
def test_words_that_ask_for_two_people_are_not_taken_for_one_in_silence(api, admin, action, warns):
    rule = api.post("rules", RULE | {"action": action})
    assert any("one approval is enough" in warning for warning in rule["warnings"]) == warns
    assert api.patch(f"rules/{rule['id']}", {"review": {"approvals": 2}})["warnings"] == []
