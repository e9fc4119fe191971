import re
from datetime import timedelta

from django.template import Context, Template

from memory.services.stores import create_store
from naturali.core import clock
from wiki.services.rules import update_rule


def test_the_first_steps_last_until_an_agent_has_run(api, agent, add_lookup_rule, play, read):
    assert "Import transcripts" in read()
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    api.post("conversations/import", {"agent_id": agent.id, "conversations": [{"id": "1", "messages": chat}]})
    assert "See suggested rules" in read()
    play("Hello").reply()
    assert "Adherence by day" in read()


def test_only_a_rule_that_stops_something_completes_the_second_step(add_lookup_rule, actor, read):
    rule = add_lookup_rule("instruct")
    assert "does that yet" in read()
    update_rule(actor=actor, rule_id=rule.pk, fields={"mode": "block"})
    assert f"Your first is {rule.title}" in read()


def test_without_live_firings_it_points_to_the_backtest_and_claims_no_success(add_lookup_rule, play, read):
    add_lookup_rule("approve")
    play("Hello").reply()
    assert "Rank them on past turns" in read()
    assert "No active rule was ignored" not in read()


def test_its_figures_cover_the_chosen_period(tax_rule, add_lookup_rule, quote_price, play, api, actor, read):
    with clock.starting_at(clock.now() - timedelta(days=10)):
        quote_price(False)
    for follows in (True, True, True):
        quote_price(follows)
    add_lookup_rule("approve")
    with clock.starting_at(clock.now() - timedelta(hours=2)):
        play("Refund me").call("issue_refund", {"order_id": "A1", "amount": 5})
    store = create_store(actor=actor, fields={"name": "Customers"})
    for _ in range(3):
        api.post("memories", {"memory_store_id": store.id, "content": "Invoices go to Dana"})

    text = read()
    assert "Turns 5 5 rule firings Rules followed 60%" in text
    assert "Mention tax 1 of 4 ignored 75%" in text
    assert "15 to 60 minutes 0 1 to 4 hours 1 Over 4 hours 0" in text
    assert "New facts 1 Replaced an older fact 0 Skipped as known 2" in text
    assert "Rules followed 75%" in read(days=7)
    assert "Mention tax" not in read(days=7)


def test_the_sidebar_counts_waiting_items_and_open_signals(owner, url, add_lookup_rule, play):
    add_lookup_rule("approve")
    for amount in range(5):
        turn = play("Refund me")
        turn.call("issue_refund", {"order_id": "A1", "amount": amount})
        turn.reply()
    owner.client.post(url("refresh-signals"))
    counts = re.findall(r'#count-(\w+)">(\d*)<', owner.client.get(url("counts")).text)
    assert counts == [("approvals", "5"), ("signals", "1")]


def test_the_rule_chart_marks_each_rewording(actor, project, tax_rule, quote_price):
    quote_price(False)
    rule = update_rule(actor=actor, rule_id=tax_rule.id, fields={"action": "Add “before tax”."})
    quote_price(True)
    card = Template("{% load rules %}{% rule_adherence rule %}").render(
        Context({"rule": rule, "project": project})
    )
    assert re.search(r"<text[^>]*>v2</text>", card)
    assert "1 followed, 1 ignored</title>" in card


def test_search_finds_each_kind_of_thing_in_this_project_only(api, actor, outsider, add_rule, play, read):
    add_rule("Parcels go by rail", "parcel")
    space = api.post("spaces", {"name": "Handbook"})
    api.post("pages", {"space_id": space["id"], "title": "Packing a parcel", "body": "Use tape."})
    store = create_store(actor=actor, fields={"name": "Customers"})
    api.post(
        "memories", {"memory_store_id": store.id, "content": "Leave the parcel next door", "end_user": "ana"}
    )
    play("Where is my parcel?").reply()

    ours, theirs = read("search", q="parcel"), read(f"/p/{outsider.project.id}/search", outsider, q="parcel")
    for found in (
        "Parcels go by rail",
        "Packing a parcel",
        "Leave the parcel next door",
        "Where is my parcel?",
    ):
        assert found in ours
    assert "Nothing matches" in theirs
