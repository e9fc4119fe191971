from naturali.turns.messages import tool_definition
from wiki.selectors.tools import always_asked_tools
from wiki.services.rules import create_rule
from wiki.services.teaching import set_always_ask
from wiki.trials.backtest import backtest_rule

OFFERED = "shop_orders_refund_3b38c7"


def block(actor, name):
    fields = {"trigger": {"type": "tool", "tools": [name]}, "action": "No refunds.", "mode": "block"}
    return create_rule(actor=actor, fields=fields)


def test_a_turn_and_its_backtest_stop_the_operation_that_the_rule_names(actor, play):
    rule = block(actor, "shop_orders.refund")
    turn = play("Refund it")
    turn.call(OFFERED, {"order_id": "A"})

    assert turn.generation.calls.get().decision == "block"
    assert backtest_rule(actor.project_id, rule.spec).stopped == 1


def test_the_page_of_a_rule_that_names_no_known_tool_says_so(actor, owner, play):
    play("Refund it").call(OFFERED, {"order_id": "A"})

    def page_of(name):
        return owner.client.get(f"/p/{actor.project_id}/rules/{block(actor, name).id}").text

    assert "No tool called" not in page_of("shop_orders.refund")
    assert "shop.refund has been seen in this project. Did you mean shop_orders.refund?" in page_of(
        "shop.refund"
    )


def test_always_ask_shows_and_switches_a_rule_under_the_name_that_people_know(actor):
    set_always_ask(actor=actor, tool_name="shop_orders.refund", enabled=True)
    assert OFFERED in always_asked_tools(actor)
    set_always_ask(actor=actor, tool_name=OFFERED, enabled=False)
    assert always_asked_tools(actor) == set()


def test_the_page_of_a_rule_on_any_change_names_a_later_tool_that_it_misses(actor, owner, play):
    play().reply()
    rule = create_rule(actor=actor, fields={"text": "Get a clear yes before any changes."})
    url = f"/p/{actor.project_id}/rules/{rule.id}"
    assert "leaves out" not in owner.client.get(url).text

    play(tools=[tool_definition(name, "", {}) for name in ("close_account", "get_balance")]).reply()
    assert "the trigger leaves out close_account." in owner.client.get(url).text


def test_a_tool_that_is_only_described_is_not_called_misspelt(api):
    parsed = api.post("rules/parse", {"text": "Before calling the refund tool, ask for the order id."})
    assert parsed["rule"]["trigger"]["tools"] == ["*refund*"]
    assert parsed["warnings"][-1].startswith("No tool whose name fits *refund* has been seen")
