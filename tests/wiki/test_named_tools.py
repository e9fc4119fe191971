from wiki.backtest import backtest_rule
from wiki.services.rules import create_rule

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
