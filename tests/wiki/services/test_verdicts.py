import json

import pytest

from approvals.services.decisions import reject
from naturali.core import clock
from naturali.core.errors import Conflict, Forbidden, Invalid, NotFound
from naturali.jobs.models import OutboxEntry
from naturali.jobs.outbox import run_due
from naturali.projects.models import Project
from naturali.turns.models import Generation
from naturali.turns.replay import replay_turn
from tests.support.http import failure
from wiki.judge import Line, find_quote, read_answers
from wiki.services.verdicts import correct_verdict

REPLY = "I’m sorry about the delay. Your parcel comes on Friday."


def verdicts(*entries):
    return json.dumps({"verdicts": [{"rule": n, "verdict": v, "quote": q} for n, v, q in entries]})


@pytest.fixture
def apologise(add_rule):
    return add_rule("Apologise", "late", priority="high")


@pytest.fixture
def late(play, apologise):
    return lambda: play("My parcel is late").reply(REPLY)


def test_one_call_judges_every_rule_without_a_check(
    default_provider, model, add_rule, apologise, tax_rule, play, run_jobs
):
    voucher = add_rule("Offer a voucher", "parcel")
    turn = play("My parcel is late, at that price!").reply(REPLY)
    model.say(verdicts((1, "followed", "i'm sorry about the delay"), (2, "ignored", "comes on Friday.")))
    run_jobs()

    found = {f.rule_id: (f.verdict, f.decided_by, f.evidence) for f in turn.firings.all()}
    assert found[apologise.id] == ("followed", "judge", "“I’m sorry about the delay”")
    assert found[voucher.id] == ("ignored", "judge", "“comes on Friday”")
    assert found[tax_rule.id][:2] == ("ignored", "check")
    assert len(model.requests) == 1
    assert tax_rule.action not in model.prompt()


@pytest.mark.parametrize(
    "answer",
    [
        "It looks fine to me.",
        verdicts((1, "followed", "We deeply regret this")),
        verdicts((1, "followed", "My parcel is late")),
        verdicts((1, "followed", "the")),
        verdicts((1, "followed", None)),
        verdicts((1, "unclear", "sorry about the delay")),
        verdicts((2, "followed", "sorry about the delay")),
        verdicts((1, "followed", "sorry about the delay"), (1, "ignored", "comes on Friday")),
    ],
    ids=["prose", "invented", "the user's", "trivial", "no quote", "unclear", "another rule", "both"],
)
def test_without_a_clear_answer_and_a_real_quote_it_stays_unchecked(
    default_provider, model, late, run_jobs, answer
):
    turn = late()
    model.say(answer)
    run_jobs()
    assert (turn.firings.get().verdict, len(model.requests)) == ("unchecked", 1)


def test_an_answer_is_found_after_reasoning_and_inside_a_fence():
    draft, final = verdicts((1, "ignored", "Yes")), verdicts(("1", "Followed", "Yes"))
    answers = read_answers(f"<think>{draft}</think>Here:\n```json\n{final}\n```", [Line("agent", "Yes.")])
    assert answers[1].verdict == "followed"


def test_a_quote_is_given_in_the_agents_own_spelling():
    turn = [Line("agent", "İİİ We ship to\n  ISTANBUL daily")]
    assert find_quote('"ship to istanbul"', turn) == "ship to ISTANBUL"


def test_without_a_provider_nothing_is_guessed(late):
    firing = late().firings.get()
    assert (firing.verdict, firing.decided_by) == ("unchecked", "")
    assert "no default AI provider" in firing.evidence
    assert not OutboxEntry.objects.filter(name="wiki.judge_firings").exists()


@pytest.mark.parametrize(("rate", "least", "most"), [(0, 0, 0), (0.5, 3, 37), (1, 40, 40)])
def test_the_sampling_rate_sets_the_share_of_turns_judged(default_provider, project, late, rate, least, most):
    Project.objects.filter(pk=project.pk).update(judge_sample_rate=rate)
    project.refresh_from_db()
    for _ in range(40):
        late()
    assert least <= OutboxEntry.objects.filter(name="wiki.judge_firings").count() <= most


def test_a_failing_provider_is_named_and_asked_again(default_provider, model, late, run_jobs):
    turn = late()
    model.say(failure(503), verdicts((1, "followed", "sorry about the delay")))
    assert len(run_due()) == 1
    assert "answered 503" in turn.firings.get().evidence

    OutboxEntry.objects.update(run_at=clock.now())
    run_jobs()
    assert turn.firings.get().verdict == "followed"


def test_a_replay_and_an_erased_turn_reach_no_model(default_provider, model, actor, late, run_jobs):
    turn = late()
    replay_turn(actor=actor, generation_id=turn.id)
    Generation.objects.filter(pk=turn.pk).update(erased_at=clock.now())
    run_jobs()
    assert model.requests == []


def test_the_judge_does_not_replace_a_persons_verdict(default_provider, model, reviewer, late, run_jobs):
    firing = late().firings.get()
    correct_verdict(actor=reviewer.actor, firing_id=firing.id, verdict="ignored", note="Too curt.")
    model.say(verdicts((1, "followed", "sorry about the delay")))
    run_jobs()
    firing.refresh_from_db()
    assert (firing.verdict, firing.corrected_by, firing.evidence) == ("ignored", "Reviewer", "Too curt.")


def test_a_correction_needs_a_reviewer_a_real_verdict_and_a_finished_turn(
    actor, viewer, outsider, late, play
):
    done, running = late().firings.get(), play("It is late").generation.firings.get()
    for error, who, firing, verdict in [
        (Forbidden, viewer.actor, done, "ignored"),
        (NotFound, outsider.actor, done, "ignored"),
        (Invalid, actor, done, "maybe"),
        (Conflict, actor, running, "ignored"),
    ]:
        with pytest.raises(error):
            correct_verdict(actor=who, firing_id=firing.id, verdict=verdict)


def test_a_plain_hold_is_followed_only_once_a_person_decides(add_rule, play, reviewer):
    add_rule("Ask first", {"type": "tool", "tools": ["issue_refund"]}, mode="approve")
    turn = play("Refund me")
    attempt = turn.call("issue_refund", {"order_id": "A1", "amount": 5})
    firings = turn.reply().firings
    assert firings.get().verdict == ""

    reject(actor=reviewer.actor, approval_id=attempt.approval_id, reason="No.")
    assert (firings.get().verdict, firings.get().decided_by) == ("followed", "person")
