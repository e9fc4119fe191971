"""A rule keeps within the scope of the space that it is put in."""

import pytest

from tests.wiki.editor.posting import post
from wiki.forms.rules import RuleForm
from wiki.models import ProceduralRule

RULE = {"trigger": {"type": "always"}, "action": "Quote prices in euros."}
ACME = {"tenant": "acme"}


@pytest.fixture
def acme(api):
    return api.post("spaces", {"name": "Acme", "scope": ACME})["id"]


@pytest.mark.parametrize(
    ("named", "scope"),
    [
        ({}, ACME),
        ({"scope": None}, ACME),
        ({"scope": {}}, ACME),
        ({"scope": {"role": "sales"}}, ACME | {"role": "sales"}),
        ({"scope": {"tenant": "acme-eu"}}, {"tenant": "acme-eu"}),
    ],
)
def test_a_new_rule_gets_each_filter_that_it_leaves_open(api, acme, named, scope):
    assert api.post("rules", RULE | named | {"space_id": acme})["scope"] == scope


def test_the_editors_space_field_limits_a_new_rule(member, acme, play):
    post(member, "rules/new", RuleForm(member.actor, rule=RULE), space_id=acme)
    assert "euros" in play(tenant="acme").instructions
    assert "euros" not in play(tenant="beta").instructions


def test_moving_narrows_a_rule_and_never_widens_it(api, acme):
    beta = api.post("spaces", {"name": "Beta", "scope": {"tenant": "beta"}})["id"]
    rule = api.post("rules", RULE | {"scope": {"role": "sales"}})
    url = f"rules/{rule['id']}"
    moved = api.patch(url, {"space_id": acme})
    assert moved["scope"] == {"role": "sales", "tenant": "acme"}
    assert "“Acme”" in moved["warnings"][0]
    assert api.post(f"{url}/restore", {"version": 1})["scope"] == moved["scope"]
    api.patch(f"pages/{rule['id']}", {"space_id": beta})
    assert api.patch(url, {"space_id": rule["space_id"]})["scope"] == {"role": "sales", "tenant": "beta"}
    assert api.post(f"{url}/supersede", RULE | {"space_id": acme})["scope"] == moved["scope"]


def test_moving_in_the_editor_narrows_it_too(member, api, acme):
    id = api.post("rules", RULE)["id"]
    post(
        member,
        f"rules/{id}/edit",
        RuleForm(member.actor, editing=ProceduralRule.objects.get()),
        space_id=acme,
    )
    assert api.get(f"rules/{id}")["scope"] == ACME


def test_an_exported_space_keeps_its_scope_type_and_agent(api, outsider, agent):
    space = api.post("spaces", {"name": "Acme", "type": "wiki", "scope": ACME | {"agent_id": agent.id}})
    api.post("rules", RULE | {"space_id": space["id"]})
    widened = api.post("rules", RULE | {"space_id": space["id"], "action": "Be brief."})
    api.patch(f"rules/{widened['id']}", {"scope": {}})
    file = {"filename": "rules.yaml", "content": api.send("GET", "rules/export").text}
    assert api.post("rules/import", file)["rules"] == []

    theirs = outsider.api.post("agents", {"name": agent.name})
    done = outsider.api.post("rules/import", file)
    scope = ACME | {"agent_id": theirs["id"]}
    assert ([rule["scope"] for rule in done["rules"]], done["skipped"]) == ([scope, {}], [])
    (copy,) = outsider.api.get("spaces")["data"]
    assert (copy["name"], copy["type"], copy["scope"]) == ("Acme", "wiki", scope)


def test_an_import_into_a_tenants_space_keeps_within_it(api, outsider, acme):
    outsider.api.post("rules", RULE)
    file = {"filename": "rules.yaml", "content": outsider.api.send("GET", "rules/export").text}
    assert api.post("rules/import", file | {"space_id": acme})["rules"][0]["scope"] == ACME


def test_a_space_that_cannot_be_read_stops_the_import(api):
    content = "rules:\n- space: Acme\n  text: Be brief.\nspaces:\n- name: Acme\n  scope: {tenat: acme}"
    refusal = api.post("rules/import", {"filename": "rules.yaml", "content": content}, expect=400)
    assert "Line 5" in str(refusal)
    assert not ProceduralRule.objects.exists()


def test_a_rule_without_a_scope_takes_that_of_the_space_in_its_file(api):
    content = (
        "rules:\n- space: Acme EU\n  text: Be brief.\nspaces:\n- name: Acme\u00a0EU\n  scope: {tenant: acme}"
    )
    assert (
        api.post("rules/import", {"filename": "rules.yaml", "content": content})["rules"][0]["scope"] == ACME
    )
