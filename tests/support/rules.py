"""Fixtures for rules that fire, and turns that follow or ignore them."""

import pytest

from wiki.services.rules import create_rule


@pytest.fixture
def add_rule(actor):
    """`add_rule("Title", "refund")` is a keyword rule; a dict is any other trigger."""

    def add_rule(title, trigger, **fields):
        trigger = {"type": "keyword", "phrases": [trigger]} if isinstance(trigger, str) else trigger
        fields = {"title": title, "trigger": trigger, "action": f"{title}, please.", **fields}
        return create_rule(actor=actor, fields=fields)

    return add_rule


@pytest.fixture
def tax_rule(add_rule):
    check = {"type": "says", "phrases": ["before tax"]}
    return add_rule("Mention tax", "price", action="Say that prices are before tax.", check=check)


@pytest.fixture
def quote_price(play):
    """A finished turn that fires `tax_rule`, and follows it or not."""

    def quote_price(follows, **options):
        return play("What is the price?", **options).reply("It is $5 before tax." if follows else "It is $5.")

    return quote_price


@pytest.fixture
def add_lookup_rule(add_rule):
    def add_lookup_rule(mode="block"):
        check = {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]}
        return add_rule(
            "Look it up first", {"type": "tool", "tools": ["issue_refund"]}, check=check, mode=mode
        )

    return add_lookup_rule
