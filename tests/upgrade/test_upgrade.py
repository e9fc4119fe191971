"""What a release stored is whole after an upgrade, and after a restore of its backup."""

import pytest
from standardwebhooks.webhooks import Webhook

from tests.support.server import eventually
from tests.upgrade.snapshots import losses
from tests.upgrade.story import ANONYMOUS_FACT, SECRET, Desk

pytestmark = pytest.mark.upgrade

# Where the API says something else on purpose: the end of the path, and words that must be there now.
MIGRATED = [
    ("/check/type", "user_agrees"),
    ("/check/phrases", "(missing)"),
    ("/body", "Check: the user has just agreed"),
    ("/body", ", across all conversations"),
    ("/check/result", 'result.status.anyCase() == "pending"'),
]
RULE_FIELDS = ["action", "trigger", "check", "mode", "priority", "status"]
MEMORY_FIELDS = ["content", "tags", "end_user", "tenant"]


def test_every_table_has_as_many_rows(before, after):
    assert sum(before.rows.values()) > 500
    expected = dict(before.rows)
    expected["memory_ownerpartition"] = expected.pop("memory_shelf") + 1  # one for the fact that nobody owns
    assert list(losses(expected, after.rows)) == []


def test_the_api_says_all_that_it_said(before, after):
    assert len(before.api) == 2  # the demo, and the firm
    unexpected = [
        (path, old, new)
        for path, old, new in losses(before.api, after.api)
        if not any(path.endswith(end) and words in str(new) for end, words in MIGRATED)
    ]
    assert unexpected == []


def test_a_held_call_runs_once_approved_and_is_sent_its_secret(before, made, desk):
    desk.post(f"approvals/{made.hosted_pending}/approve")
    eventually(lambda: desk.get(f"approvals/{made.hosted_pending}")["outcome"] == "succeeded")
    [sent] = [request for request in before.fleet.received if request.path == "/unlock"]
    assert (sent.json, sent.headers["X-Key"]) == ({"plate": "KX-19"}, SECRET)


def test_a_pending_call_is_approved_announced_and_released(before, made, desk):
    desk.post(f"approvals/{made.pending}/approve")
    released = desk.post(f"approvals/{made.pending}/release", idempotency_key="first")
    assert released["arguments"] == {"booking_id": "B-1", "amount": 400}
    [event] = eventually(
        lambda: [each for each in before.fleet.received if made.pending in each.body.decode()]
    )
    assert Webhook(made.webhook_secret).verify(event.body, dict(event.headers))["type"] == "approval.resolved"


def test_the_old_agent_key_releases_an_approved_call_once_as_it_was_edited(made, desk):
    desk.http.headers["Authorization"] = f"Bearer {made.agent_key}"
    path = f"approvals/{made.approved}/release"
    assert desk.post(path, idempotency_key="first")["arguments"] == {"booking_id": "B-2", "amount": 350}
    assert desk.http.post(path, json={"idempotency_key": "second"}).status_code == 409


def test_a_turn_that_was_open_completes(made, desk):
    assert desk.complete(made.open_turn)["status"] == "completed"


def test_rules_still_reach_a_turn_the_plugins_too(made, desk):
    instructions = desk.begin("I had an accident.", end_user="zoe")["instructions"]
    assert "Ask if anyone is hurt." in instructions
    assert desk.get(f"rules/{made.plugin_rule}")["action"] in instructions


def test_memories_are_still_found_by_meaning_and_by_word(made, desk):
    for words in ("What does her toddler sit in?", "Zoë"):
        found = desk.post("knowledge/search", query=words, memory_store_ids=[made.store], end_user="zoe")
        assert found["results"][0]["content"] == "Zoë needs a child seat."


@pytest.mark.parametrize(("said", "decision"), [("Sure, cancel it.", "allow"), ("That is not ok.", "block")])
def test_the_parsers_consent_rule_now_takes_only_a_clear_yes(made, desk, said, decision):
    assert desk.get(f"rules/{made.consent_rule}")["check"] == {"type": "user_agrees"}
    turn = desk.begin(said, end_user="noor")
    assert desk.attempt(turn, "cancel_booking", booking_id="B-7")["decision"] == decision


@pytest.mark.parametrize(("booking_id", "decision"), [("B-7", "block"), ("B-8", "allow")])
def test_a_call_from_before_counts_in_a_new_conversation(desk, booking_id, decision):
    turn = desk.begin("Drop the late fee.", end_user="noor", conversation_id=f"again-{booking_id}")
    assert desk.attempt(turn, "waive_fee", booking_id=booking_id)["decision"] == decision


def test_what_a_turn_with_no_end_user_wrote_stays_in_its_conversation(desk):
    def recalled(**owner):
        return desk.begin("Who lives at Heron Quay, and when do depots close?", **owner)["context"]

    assert ANONYMOUS_FACT in recalled(conversation_id="no-name")
    for context in (recalled(end_user="zoe"), recalled(conversation_id="another")):
        assert (ANONYMOUS_FACT in context, "Depots close at six." in context) == (False, True)


def test_the_exports_import_into_a_new_project(before, after, made, desk):
    project_id = desk.create(f"{after.installation.url}/v1/projects", name="Copy")
    with after.installation.client(project_id) as http:
        copy = Desk(http)
        copy.create("agents", name="support.bot")
        store = copy.create("memory-stores", name="Drivers")
        copy.post("rules/import", content=before.rules_file)
        copy.post(f"memory-stores/{store}/import", content=before.memories_file)
        rules, memories = copy.get("rules"), copy.get(f"memories?memory_store_id={store}")
    assert _essence(rules, RULE_FIELDS) == _essence(desk.get("rules"), RULE_FIELDS)
    assert _essence(memories, MEMORY_FIELDS) == _essence(
        desk.get(f"memories?memory_store_id={made.store}"), MEMORY_FIELDS
    )


def _essence(page, fields):
    return sorted(([row[field] for field in fields] for row in page["data"]), key=lambda row: row[0])
