from datetime import timedelta

import pytest

from naturali.core import clock
from wiki.models import BacktestRun
from wiki.services import backtests
from wiki.trials import backtest


@pytest.fixture
def rules(api, play):
    for _ in range(3):
        play("Hello").reply("Hello there.")
    checks = {word: {"type": "says", "phrases": [word]} for word in ("hello", "goodbye", "there")}
    return {
        word: api.post("rules", {"trigger": {"type": "always"}, "action": f"Say {word}.", "check": check})[
            "id"
        ]
        for word, check in checks.items()
    }


@pytest.fixture
def page(reviewer):
    def page(method="get"):
        return getattr(reviewer.client, method)(f"/p/{reviewer.project.id}/rules/backtest", follow=True)

    return page


def test_the_page_opens_before_the_job_has_run_and_then_puts_the_most_ignored_first(rules, page, run_jobs):
    assert 'hx-trigger="load"' in page().text
    assert not BacktestRun.objects.exists()
    assert "Reading past turns" in page("post").text
    run_jobs()
    done = page()
    sentence, result = done.context["rows"][0]
    assert (sentence.rule.action, result.ignored) == ("Say goodbye.", 3)
    assert "Tried on the last 3 turns" in done.text
    assert "every 1s" not in done.text


def test_counts_show_as_they_come_and_a_replaced_run_stops(rules, page, run_jobs, monkeypatch):
    seen = []

    def watched(project_id):
        for progress in backtest.backtest_every_rule(project_id):
            yield progress
            seen.append(page().context["rows"][0][1].ignored)
            if len(seen) == 1:
                assert "1 of 3 turns so far" in page().text
                page("post")

    monkeypatch.setattr(backtest, "PROGRESS_STEP", 1)
    monkeypatch.setattr(backtests, "backtest_every_rule", watched)
    page("post")
    run_jobs()
    assert seen == [1, 1, 2, 3]
    assert BacktestRun.objects.get().finished_at


def test_results_say_when_the_rules_have_changed_and_leave_out_retired_ones(rules, page, run_jobs, api):
    page("post")
    run_jobs()
    assert "Rules have changed" not in page().text
    api.patch(f"rules/{rules['goodbye']}", {"status": "inactive"})
    assert "Rules have changed" in page().text
    assert "Say goodbye." not in page().text


def test_a_run_that_no_worker_takes_says_so(page):
    assert "stopped making progress" not in page("post").text
    BacktestRun.objects.update(updated_at=clock.now() - timedelta(minutes=3))
    assert "stopped making progress" in page().text


def test_a_project_without_turns_is_told_what_it_needs(page, run_jobs):
    page("post")
    run_jobs()
    assert "Nothing to try yet" in page().text


def test_a_viewer_reads_the_latest_results(rules, page, run_jobs, viewer):
    url = f"/p/{viewer.project.id}/rules/backtest"
    assert "No backtest yet" in viewer.client.get(url).text
    page("post")
    run_jobs()
    assert "Say goodbye." in viewer.client.get(url).text


def test_a_rules_page_shows_its_result_until_the_rule_is_edited(rules, page, run_jobs, api, viewer):
    url = f"/p/{viewer.project.id}/rules/{rules['goodbye']}"
    api.post("rules", {"text": "Be kind."})
    page("post")
    run_jobs()
    assert page().context["rows"][-1][0].rule.action == "Be kind."
    assert "fired 3 times and been ignored 3 times" in viewer.client.get(url).text
    api.patch(f"rules/{rules['goodbye']}", {"check": None})
    assert "On past turns" not in viewer.client.get(url).text
