import pytest

from naturali.core.tool_names import name_for_models
from naturali.turns.facts import Call, PastCall, TurnFacts
from wiki.engine.match import Match
from wiki.engine.prompt import write_prompt
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import read_rule
from wiki.parsing.rules import parse_rule
from wiki.parsing.tools import Tool

REFUND, LOOKUP = "shop_orders_refund_3b38c7", name_for_models("shop_orders.get")
LONG = "warehouse_" + "inventory.adjustments." * 3 + "create"


def rules(tools, check=None, **trigger):
    fields = {"trigger": {"type": "tool", "tools": tools, **trigger}, "action": "Stop.", "check": check}
    return RuleSet([read_rule(fields | {"mode": "block"}, id="rule")], {})


def blocks(ruleset, name=REFUND, history=()):
    return [f.effect for f in ruleset.judge_call(Call(name, {}, history=history), TurnFacts())] == ["block"]


@pytest.mark.parametrize(
    "name", ["shop_orders.refund", REFUND, "shop_orders.*", "*.refund", "*refund", "shop_*"]
)
def test_a_rule_holds_under_either_name(name):
    assert blocks(rules([name]))
    assert not blocks(rules(["*"], except_tools=[name]))
    assert "Stop." in write_prompt(rules([name]), TurnFacts(tool_names=[REFUND]), Match([])).text


@pytest.mark.parametrize("other", ["shop_orders_refund", name_for_models("shop_orders/refund"), LOOKUP])
def test_a_tool_with_a_similar_name_is_another_tool(other):
    assert not blocks(rules(["shop_orders.refund", "*.refund"]), other)


@pytest.mark.parametrize("name", [LONG, "warehouse_inventory.*", LONG[:-3] + "*"])
def test_a_name_that_was_cut_is_still_known(name):
    assert blocks(rules([name]), name_for_models(LONG))
    assert not blocks(rules([LONG]), name_for_models(LONG + "_draft"))


@pytest.mark.parametrize(
    "when",
    [
        'tool == "shop_orders.refund"',
        f'tool in ["{REFUND}"]',
        'tool.startsWith("shop_orders.")',
        'tool.startsWith("shop_orders_")',
        'tool.endsWith("refund")',
        r'tool.matches(r"orders\.refund$")',
        'calls.exists(c, c.name == "shop_orders.get")',
    ],
)
def test_a_condition_may_use_either_name(when):
    assert blocks(rules(["*"], when=when), history=[PastCall(LOOKUP, {}, ok=True)])


def test_an_earlier_call_counts_under_the_name_that_people_know():
    ruleset = rules(["shop_orders.refund"], {"type": "called_before", "tools": ["shop_orders.get"]})
    assert blocks(ruleset)
    assert not blocks(ruleset, history=[PastCall(LOOKUP, {}, ok=True)])


@pytest.mark.parametrize(
    "text", ["Never call shop_orders.refund for more than $50.", "Never refund more than $50."]
)
def test_the_parser_knows_the_tool_and_its_arguments(text):
    parsed = parse_rule(text, [Tool(REFUND, "", {"properties": {"total": {"type": "number"}}})])
    trigger = parsed.fields["trigger"]
    assert ([name_for_models(name) for name in trigger["tools"]], trigger["when"]) == (
        [REFUND],
        "args.total > 50",
    )
    assert parsed.warnings == []
