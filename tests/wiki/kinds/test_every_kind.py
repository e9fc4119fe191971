"""The samples of every kind in wiki/checks and wiki/triggers, taken through each form that a rule has."""

import json

import pytest
from django.test import Client
from jsonschema import Draft4Validator

from tests.wiki.editor.page import open_editor, submit
from wiki.checks import CHECKS
from wiki.engine.spec import read_rule
from wiki.triggers import TRIGGERS

ON_REFUND = {"type": "tool", "tools": ["issue_refund"]}
SAMPLES = [
    pytest.param(kinds.part, kind.draft(**sample), id=f"{kinds.part}-{kind.type}-{number}")
    for kinds in (TRIGGERS, CHECKS)
    for kind in kinds
    for number, sample in enumerate(kind.samples)
]


@pytest.fixture(scope="module")
def components():
    return Client().get("/v1/openapi.json").json()["components"]


def fits(components, name, value):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a type."""
    schemas = {name: _as_json_schema(schema) for name, schema in components["schemas"].items()}
    schema = {"$ref": f"#/components/schemas/{name}", "components": {"schemas": schemas}}
    return Draft4Validator(schema).is_valid(value)


def _as_json_schema(schema):
    if isinstance(schema, list):
        return [_as_json_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    converted = {key: _as_json_schema(value) for key, value in schema.items()}
    return {"anyOf": [converted, {"type": "null"}]} if schema.get("nullable") else converted


@pytest.mark.parametrize(("part", "sample"), SAMPLES)
def test_a_sample_comes_back_the_same_from_everywhere(owner, outsider, components, part, sample):
    sent = {"trigger": ON_REFUND, "action": "Take care.", part: sample}
    rule = read_rule(sent)
    stored = rule.to_json()[part]
    assert sample.items() <= stored.items()
    assert read_rule(json.loads(json.dumps(rule.to_json()))) == rule, "JSON"

    saved = owner.api.post("rules", sent)
    assert saved[part] == stored, "the API"
    assert owner.api.post("rules/parse", {"text": saved["body"]})["rule"][part] == stored, "the template"

    assert fits(components, "RuleInputRequest", sent)
    assert fits(components, "Rule", saved)
    assert not fits(components, "RuleInputRequest", sent | {part: sample | {"colour": "red"}})
    assert not fits(components, "Rule", saved | {part: stored | {"type": "other"}})

    exported = owner.api.send("GET", "rules/export").text
    imported = outsider.api.post("rules/import", {"filename": "rules.yaml", "content": exported})
    assert [each[part] for each in imported["rules"]] == [stored], "an export"

    # As a new rule and without the text, so that only the kind's own controls can carry it.
    controls = open_editor(owner, f"rules/{saved['id']}/edit")
    posted = submit(owner, "rules/new", controls, rule_id="", text="", synced_text="", tenant="acme")
    assert posted.status_code == 302, posted.context["form"].errors
    copy = owner.api.get(f"rules/{posted.url.rpartition('/')[2]}")
    assert (copy["id"] != saved["id"], copy[part]) == (True, stored), "the editor"


def test_a_drafting_model_is_told_of_every_kind(api, default_provider, model):
    model.say("{}")
    api.post("rules/parse", {"text": "Rivals go to sales."})
    instructions = model.requests[0]["messages"][0]["content"]
    untold = [kind.type for kind in (*TRIGGERS, *CHECKS) if f'{{"type": "{kind.type}"' not in instructions]
    assert untold == []
