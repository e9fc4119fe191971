import json

import pytest

from tests.support.http import failure
from wiki.models import ProceduralRule, Space

POLICY = "# Refunds\n\n- Always verify order status before issuing a refund.\n- Be brief.\n- Be brief\n"
VAGUE = "Big payouts should get a second look."
DRAFT = {
    "trigger": {"type": "tool", "tools": ["issue_refund"], "when": "args.amount > 500"},
    "mode": "approve",
}


@pytest.fixture(autouse=True)
def tools_seen_in_a_turn(play):
    play().reply()


def upload(api, content=POLICY, filename="policy.md", **more):
    return api.post("rules/import", {"filename": filename, "content": content, **more})


def exported(api):
    return api.send("GET", "rules/export").content.decode()


def test_parse_resolves_tools_seen_in_turns_and_writes_nothing(viewer, api):
    reply = viewer.api.post("rules/parse", {"text": "Always verify order status before issuing a refund."})
    assert reply["rule"]["check"]["tools"] == ["lookup_order"]
    assert (reply["rule"]["mode"], reply["suggested_mode"], reply["warnings"]) == ("instruct", "block", [])
    assert not ProceduralRule.objects.exists()
    assert api.post("rules", reply["rule"])["check"] == reply["rule"]["check"]


@pytest.mark.parametrize("text", [" ", "Trigger: always", "Be kind.\nMode: block"])
def test_parse_refuses_text_that_makes_no_valid_rule(api, text):
    assert api.post("rules/parse", {"text": text}, expect=400)["error"]["code"] == "VALIDATION_FAILED"


def test_a_model_drafts_what_the_parser_cannot_but_switches_nothing_on(api, model, default_provider):
    model.say(f"Here it is:\n```json\n{json.dumps(DRAFT | {'action': 'Refund all.', 'tier': 'core'})}\n```")
    reply = api.post("rules/parse", {"text": VAGUE})
    assert reply["rule"]["trigger"]["when"] == "args.amount > 500"
    assert [reply["rule"][name] for name in ("action", "mode", "tier")] == [VAGUE, "instruct", "normal"]
    assert reply["suggested_mode"] == "approve"
    assert "issue_refund" in model.prompt()


@pytest.mark.parametrize(
    "answer",
    [
        failure(),
        "I cannot help with that.",
        json.dumps({"trigger": {"type": "tool", "tools": ["pay_out"]}}),
        json.dumps({"trigger": {"type": "tool", "tools": ["issue_refund"], "when": "amount >"}}),
    ],
)
def test_a_bad_draft_leaves_the_parsers_reading(api, model, default_provider, answer):
    model.say(answer)
    reply = api.post("rules/parse", {"text": VAGUE})
    assert reply["rule"]["trigger"] == {"type": "always"}
    assert "was not used" in reply["warnings"][-1]


def test_the_model_is_not_asked_about_what_is_understood_nor_for_a_viewer(
    api, viewer, model, default_provider
):
    api.post("rules/parse", {"text": "Refunds over $200 need a manager."})
    viewer.api.post("rules/parse", {"text": VAGUE})
    assert model.requests == []


def test_a_dry_run_reports_what_the_import_then_does(api):
    preview = upload(api, dry_run=True)
    assert not ProceduralRule.objects.exists()
    done = upload(api)
    assert [(rule["line"], rule["trigger"]) for rule in done["rules"]] == [
        (rule["line"], rule["trigger"]) for rule in preview["rules"]
    ]
    assert [(rule["source"], rule["mode"]) for rule in done["rules"]] == [("import", "instruct")] * 2
    assert done["skipped"] == preview["skipped"]
    assert [(each["line"], each["reason"]) for each in done["skipped"]] == [
        (1, "A heading."),
        (5, "Repeats the rule on line 4."),
    ]


def test_importing_twice_adds_nothing(api):
    upload(api)
    again = upload(api)
    assert (again["rules"], ProceduralRule.objects.count()) == ([], 2)
    assert "already exists" in again["skipped"][1]["reason"]


def test_rules_take_the_scope_of_the_chosen_space(api):
    space = api.post("spaces", {"name": "Acme", "type": "procedural", "scope": {"tenant": "acme"}})
    (rule,) = upload(api, "- Be brief.", space_id=space["id"])["rules"]
    assert (rule["space_id"], rule["scope"]) == (space["id"], {"tenant": "acme"})


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_file_gives_no_more_than_its_importer_may_write(member, reviewer, dry_run):
    content = "Rule,Tier,Scope\nOne.,core,\nTwo.,,global\nThree.,,agent Nobody\nFour.,,agent Support\n"
    reply = upload(member.api, content, "rules.csv", dry_run=dry_run)
    assert [rule["action"] for rule in reply["rules"]] == ["Four."]
    assert ["superadmin" in each["reason"] for each in reply["skipped"]] == [True, True, False]
    reviewer.api.post("rules/import", {"content": "- Be brief.", "dry_run": dry_run}, expect=403)


def test_an_export_reads_back_in_another_project_with_its_spaces_agents_and_links(api, agent, outsider):
    space = api.post("spaces", {"name": "Billing", "type": "procedural"})
    first = api.post("rules", {"text": 'Trigger: user says "no"\nAction: 第一\nyes: 1', "status": "inactive"})
    text = "Always verify order status before issuing a refund.\nMode: block\nPriority: high"
    second = api.post("rules", {"text": text, "space_id": space["id"], "scope": {"agent_id": agent.id}})
    api.patch(f"rules/{first['id']}", {"conflicts_with": [second["id"]]})
    their_agent = outsider.api.post("agents", {"name": agent.name})

    reply = upload(outsider.api, exported(api), "rules.yaml")

    same = ("title", "trigger", "action", "check", "mode", "priority", "status")
    assert [[rule[name] for name in same] for rule in reply["rules"]] == [
        [rule[name] for name in same] for rule in (first, second)
    ]
    assert reply["rules"][0]["conflicts_with"] == [reply["rules"][1]["id"]]
    assert reply["rules"][1]["scope"] == {"agent_id": their_agent["id"]}
    assert Space.objects.get(pk=reply["rules"][1]["space_id"]).name == "Billing"
    assert reply["skipped"] == []
    assert upload(api, exported(api), "rules.yaml")["rules"] == []


def test_an_empty_export_reads_back(api):
    assert upload(api, exported(api), "rules.yaml")["rules"] == []
