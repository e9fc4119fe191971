"""Each figure counts live turns, counts nothing twice, and links to just what it counted."""

import html
import re
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps

from approvals.services.decisions import approve, cancel_approval, reject
from approvals.services.releases import release_approval
from naturali.core import clock
from naturali.jobs.outbox import enqueue
from naturali.turns.doors import Door
from naturali.turns.replay import replay_turn
from wiki.models import Firing, RuleTally
from wiki.services.rules import update_rule
from wiki.services.tallies import fold_firings

REFUND = ("issue_refund", {"order_id": "A1", "amount": 5})
FIGURES = ("fired", "followed", "ignored", "unchecked", "prevented")


@pytest.fixture
def figures(api):
    def figures(rule):
        found = api.get(f"rules/{rule.id}/stats")
        return {name: found[name] for name in FIGURES if found[name]}

    return figures


@pytest.mark.parametrize("tallied", [False, True])
@pytest.mark.parametrize("way", ["retry", "release", "next turn"])
def test_a_held_call_that_ran_counts_once_and_was_not_stopped(
    way, tallied, add_lookup_rule, add_rule, play, actor, project, figures
):
    checked = add_lookup_rule("approve")
    plain = add_rule("Ask first", {"type": "tool", "tools": ["issue_refund"]}, mode="approve")
    turn = play(end_user="ana")
    held = turn.gate(*REFUND, id="1")
    again = play(end_user="ana")
    again.call(*REFUND), again.reply()
    if way != "retry":
        turn.reply()
    if tallied:
        fold_firings(project.id)
    assert figures(checked) == {"fired": 1, "ignored": 1, "prevented": 1}

    approve(actor=actor, approval_id=held.approval_id)
    if way == "release":
        release_approval(actor=actor, approval_id=held.approval_id)
    else:
        turn = turn if way == "retry" else play(end_user="ana")
        assert turn.call(*REFUND, id="1").made
        turn.reply()
    for _ in range(2):
        assert figures(checked) == {"fired": 1, "ignored": 1}
        assert figures(plain) == {"fired": 1, "followed": 1}
        fold_firings(project.id)


def test_a_backtest_counts_a_held_call_once_too(add_lookup_rule, play, actor, api):
    rule = add_lookup_rule("approve")
    approve(actor=actor, approval_id=play(end_user="ana").call(*REFUND).approval_id)
    play(end_user="ana").call(*REFUND)
    found = api.post("rules/backtest", {"rule_id": rule.id})
    assert (found["fired"], found["stopped"]) == (1, 1) and "1 of which a reviewer approved" in found[
        "summary"
    ]


def test_a_held_call_that_never_ran_was_stopped(add_lookup_rule, play, actor, figures):
    rule = add_lookup_rule("approve")
    rejected, cancelled = (play(end_user=name).call(*REFUND).approval_id for name in ("ana", "ben"))
    reject(actor=actor, approval_id=rejected, reason="No")
    approve(actor=actor, approval_id=cancelled)
    cancel_approval(actor=actor, approval_id=cancelled, reason="Found it")
    assert figures(rule) == {"fired": 2, "ignored": 2, "prevented": 2}


def test_upgrading_corrects_the_tallies(add_lookup_rule, play, actor, project, figures):
    rule, first = add_lookup_rule("approve"), play(end_user="ana")
    approve(actor=actor, approval_id=first.call(*REFUND).approval_id)
    second = play(end_user="ana")
    second.call(*REFUND), second.reply(), first.reply()
    Firing.objects.update(approval_id="", is_repeat=False)
    first.generation.firings.update(prevented=True)
    fold_firings(project.id)
    assert figures(rule) == {"fired": 2, "ignored": 2, "prevented": 1}

    import_module("wiki.migrations.0003_count_held_calls_once").count_held_calls_once(apps, None)
    assert list(RuleTally.objects.values_list(*FIGURES)) == [(1, 0, 1, 0, 0)]


@pytest.fixture
def busy_month(tax_rule, add_lookup_rule, add_rule, quote_price, play, actor, owner, url):
    """Beside what counts, one of everything that does not."""
    lookup = add_lookup_rule("approve")
    vague = add_rule("Be kind", "refund")
    for days in (40, 20):
        with clock.starting_at(clock.now() - timedelta(days=days)):
            quote_price(False)
    for follows in (True, True, *[False] * 5):
        last = quote_price(follows)
    replay_turn(actor=actor, generation_id=last.id)
    quote_price(False, door=Door.IMPORT)
    for name in ("ana", "ben"):
        turn = play("Refund the price", end_user=name)
        held = turn.call(*REFUND)
        turn.reply()
    approve(actor=actor, approval_id=held.approval_id)
    turn = play(end_user="ben")
    turn.call(*REFUND), turn.reply()
    play("Refund me, this turn is still open")
    update_rule(actor=actor, rule_id=vague.id, fields={"mode": "observe"})
    play("Refund me").reply()
    owner.client.post(url("refresh-signals"))
    return tax_rule, lookup, vague


def linked_figures(person, path):
    """Each link to the traces that starts with a count: its text, its count and the rows that it leads to."""
    for address, text in re.findall(r'href="([^"]*/traces\?[^"]*)">([^<]*)<', person.client.get(path).text):
        if count := re.match(r"\d+(?= |$)", text):
            yield text, int(count[0]), person.client.get(html.unescape(address)).context["rows"]


def test_each_figure_is_the_sum_of_the_rows_behind_its_link(busy_month, owner, url):
    seen = []
    for path in ["", "?days=30", *(f"rules/{rule.id}" for rule in busy_month)]:
        for text, count, rows in linked_figures(owner, url(path)):
            assert all(row.turn.is_live for row in rows)
            listed = len(rows) if text.isdigit() else sum(row.verdicts.total() for row in rows)
            assert listed == count, (path, text)
            seen.append(text)
    assert seen[:4] == ["12", "15 rule firings", "9 ignored", "1 stopped in time"]
    assert {"13", "7 of 9 ignored", "8 ignored", "2 followed", "3 unchecked", "4 fired"} <= set(seen)


def test_a_signal_links_to_the_firings_that_count(busy_month, api, owner, url):
    (signal,) = api.get("signals")["data"]
    page = owner.client.get(url(f"signals/{signal['id']}")).text
    address = re.search(r'href="([^"]*)">All in 30 days', page)[1]
    assert len(owner.client.get(html.unescape(address)).context["rows"]) == 8


def test_a_replay_is_not_an_agents_last_turn(play, actor, read, agent):
    with clock.starting_at(clock.now() - timedelta(hours=3)):
        turn = play().reply()
    replay_turn(actor=actor, generation_id=turn.id)
    assert "just now" not in read("agents") and "Hello Replay just now" in read(f"agents/{agent.id}")


def test_figures_that_outlive_their_traces_say_so(
    tax_rule, quote_price, api, owner, project, url, read, run_jobs
):
    with clock.starting_at(clock.now() - timedelta(days=10)):
        quote_price(False)
    quote_price(False)
    api.patch(api.base, {"trace_retention_days": 7})
    enqueue("site.delete_old_traces", project.id, project_id=project.id)
    run_jobs()
    for days, ignored, is_explained in [(7, 1, False), (14, 2, True)]:
        linked = {text: len(rows) for text, _, rows in linked_figures(owner, url(f"?days={days}"))}
        assert (linked["1"], linked[f"{ignored} ignored"]) == (1, 1)
        assert ("Traces are deleted after 7 days" in read(days=days)) == is_explained
