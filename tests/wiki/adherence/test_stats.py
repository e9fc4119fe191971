from datetime import timedelta
from functools import partial

import pytest

from naturali.core import clock
from naturali.turns.replay import replay_turn
from tests.support.concurrency import race
from wiki.adherence.charts import BASELINE, TOP, Column, Series, stack_bars
from wiki.models import RuleTally
from wiki.selectors import stats
from wiki.selectors.firings import untallied
from wiki.services.rules import update_rule
from wiki.services.tallies import fold_firings
from wiki.services.verdicts import correct_verdict


def figures(api, rule):
    found = api.get(f"rules/{rule.id}/stats")
    return [found[name] for name in ("fired", "followed", "ignored", "unchecked", "prevented")]


def test_figures_are_the_same_before_and_after_they_are_tallied(api, project, tax_rule, quote_price):
    with clock.starting_at(clock.now() - timedelta(days=2)):
        quote_price(False)
    for follows in (True, True, False):
        quote_price(follows)
    before = api.get(f"rules/{tax_rule.id}/stats")

    assert fold_firings(project.id) == {tax_rule.id}
    assert fold_firings(project.id) == set()
    assert api.get(f"rules/{tax_rule.id}/stats") == before
    assert figures(api, tax_rule) == [4, 2, 2, 0, 0]
    assert [(day["followed"], day["ignored"]) for day in before["by_day"]] == [(0, 1), (2, 1)]


def test_a_correction_moves_a_tallied_firing(api, actor, project, tax_rule, quote_price):
    firing = quote_price(False).firings.get()
    fold_firings(project.id)
    correct_verdict(actor=actor, firing_id=firing.id, verdict="followed")
    assert figures(api, tax_rule) == [1, 1, 0, 0, 0]
    fold_firings(project.id)
    assert figures(api, tax_rule) == [1, 1, 0, 0, 0]


def test_a_turn_is_tallied_only_once_it_has_finished(api, project, tax_rule, play):
    turn = play("What is the price?")
    fold_firings(project.id)
    turn.reply("$5 before tax")
    fold_firings(project.id)
    assert figures(api, tax_rule) == [1, 1, 0, 0, 0]


def test_replays_and_rules_on_trial_do_not_count_towards_adherence(api, actor, tax_rule, quote_price):
    replay_turn(actor=actor, generation_id=quote_price(True).id)
    update_rule(actor=actor, rule_id=tax_rule.id, fields={"mode": "observe"})
    quote_price(False)
    assert figures(api, tax_rule) == [2, 1, 0, 0, 0]


def test_a_stopped_call_is_ignored_and_prevented(api, add_lookup_rule, play):
    rule, turn = add_lookup_rule(), play("Refund me")
    turn.call("issue_refund", {"order_id": "A1", "amount": 5})
    turn.reply()
    assert figures(api, rule) == [1, 0, 1, 0, 1]


def test_each_version_has_its_own_adherence(actor, project, tax_rule, quote_price):
    quote_price(False)
    update_rule(actor=actor, rule_id=tax_rule.id, fields={"action": "Write “before tax” after each price."})
    quote_price(True)
    fold_firings(project.id)
    versions = stats.counts_by_version(project.id, tax_rule.id)
    assert {version: counts.adherence for version, counts in versions.items()} == {1: 0, 2: 1}


def test_another_project_gets_no_figures(outsider, tax_rule):
    outsider.api.get(f"rules/{tax_rule.id}/stats", expect=404)


@pytest.mark.django_db(transaction=True)
def test_racing_folds_and_corrections_count_each_firing_once(actor, project, tax_rule, quote_price):
    firings = [quote_price(False).firings.get() for _ in range(8)]

    def work(index):
        fold_firings(project.id)
        correct_verdict(actor=actor, firing_id=firings[index].id, verdict="followed")
        fold_firings(project.id)

    assert race(*(partial(work, index) for index in range(8))) == [None] * 8
    fold_firings(project.id)
    assert not untallied().exists()
    assert list(RuleTally.objects.values_list("fired", "followed", "ignored")) == [(8, 8, 0)]


@pytest.mark.parametrize("highest", [0, 1, 7, 99, 1001, 480_000])
def test_bars_stay_inside_the_chart(highest):
    columns = [Column("Mon", [highest, 0]), Column("Tue", [highest // 2, highest // 3])]
    chart = stack_bars("Test", [Series("A", "ok"), Series("B", "danger")], columns, "")
    segments = [segment for bar in chart.bars for segment in bar.segments]
    assert all(segment.y >= TOP and segment.y + segment.height <= BASELINE for segment in segments)
    assert bool(segments) == bool(highest)
