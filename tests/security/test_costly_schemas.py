"""With Python's own regular expressions and no deadline, the costly cases here would run for years."""

import pytest

from approvals.schema_checking import Uncheckable, find_problem, is_schema

COSTLY = "^(a+)+$"
NEAR_MISS = "a" * 64 + "!"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def test_an_edit_is_checked_against_a_pattern_that_would_backtrack(api, agent):
    rule = {"trigger": {"type": "tool", "tools": ["tag"]}, "action": "Ask first.", "mode": "approve"}
    api.post("rules", rule)
    tool = {"name": "tag", "parameters": {"properties": {"code": {"pattern": COSTLY}}}}
    body = {
        "messages": [{"role": "user", "content": "Hi"}],
        "tools": [{"type": "function", "function": tool}],
    }
    turn = api.post("turns", {"agent_id": agent.id, **body})
    held = api.post(f"turns/{turn['id']}/tool-calls", {"id": "1", "name": "tag", "arguments": {"code": "a"}})
    url = f"approvals/{held['approval_id']}/approve"

    refusal = api.post(url, {"arguments": {"code": NEAR_MISS}}, expect=400)

    assert "does not match" in refusal["error"]["message"]
    api.post(url, {"arguments": {"code": "aaa"}})


@pytest.mark.parametrize(
    ("schema", "value", "keyword"),
    [
        ({"items": {"$schema": DRAFT_7, "pattern": COSTLY}}, [NEAR_MISS], "pattern"),
        ({"propertyNames": {"pattern": COSTLY}}, {NEAR_MISS: 1}, "pattern"),
        ({"patternProperties": {COSTLY: {"type": "string"}}}, {NEAR_MISS: 1, "aa": 1}, "type"),
        ({"patternProperties": {COSTLY: {}}, "additionalProperties": False}, {"aa": 1}, None),
        ({"patternProperties": {COSTLY: {}}, "additionalProperties": {"const": 2}}, {NEAR_MISS: 1}, "const"),
        ({"patternProperties": {COSTLY: {}}, "unevaluatedProperties": False}, {NEAR_MISS: 1}, None),
        ({"unevaluatedProperties": False}, {"a": 1}, "unevaluatedProperties"),
        ({"uniqueItems": True}, [{"n": 1}, {"n": 1.0}], "uniqueItems"),
        ({"pattern": r"^[\u00e0-\u00ff]\p{L}$"}, "éa", None),
        ({"pattern": r"^[\u00e0-\u00ff]\p{L}$"}, "ea", "pattern"),
        ({"pattern": "^(?!a)", "maxLength": 1}, "a", None),
        ({"pattern": "^(?!a)", "maxLength": 1}, "ab", "maxLength"),
    ],
)
def test_every_keyword_that_holds_a_pattern_gives_its_answer(schema, value, keyword):
    assert is_schema(schema)
    assert getattr(find_problem(schema, value), "validator", None) == keyword


def test_references_that_double_at_each_level_are_given_up_on():
    levels = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(50)}
    with pytest.raises(Uncheckable):
        find_problem({"$defs": levels | {"50": {}}, "$ref": "#/$defs/0"}, {})


@pytest.mark.parametrize("target", ["#", "#/required", "#/missing"])
def test_a_reference_that_leads_to_no_schema_is_given_up_on(target):
    with pytest.raises(Uncheckable):
        find_problem({"required": ["a"], "$ref": target}, {"a": 1})


@pytest.mark.parametrize("pattern", ["a{99999999999999999999}", "(" * 2000], ids=["count", "depth"])
def test_a_tool_with_an_outsize_pattern_is_refused_by_name(api, pattern):
    tool = {"name": "tag", "type": "client", "parameters": {"properties": {"code": {"pattern": pattern}}}}
    assert "too large" in api.post("tools", tool, expect=400)["error"]["message"]
