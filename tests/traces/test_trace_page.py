import json
import re

import pytest

from approvals.models import Approval
from approvals.services.decisions import reject
from naturali.projects.selectors.projects import user_actor
from naturali.turns.pipeline import fail_turn
from naturali.turns.turn import Turn
from tests.support.http import call, calls
from wiki.services.rules import create_rule, delete_rule, update_rule

REFUNDS = {"type": "semantic", "text": "the user asks for a refund"}
ORDER = {"order_id": "A1", "amount": 5}


def in_order(text, *parts):
    return re.search(".*".join(map(re.escape, parts)), text) is not None


@pytest.fixture
def hosted(api, hosted_agent, model):
    def hosted(message, *replies):
        model.say(*replies)
        body = {"messages": [{"role": "user", "content": message}]}
        return "traces/" + api.post(f"agents/{hosted_agent.id}/generate?wait=true", body)["trace_id"]

    return hosted


def test_fired_rules_stand_above_the_model_call_with_trigger_action_and_verdict(tax_rule, hosted, read):
    text = read(hosted("What is the price?", "It is $5."))
    assert in_order(text, "Input", "Rules · 1 fired", "Mention tax Ignored", "Model call 18 tokens", "Reply")
    assert in_order(text, 'Trigger The message mentions "price"', "Injected Say that prices are before tax.")
    assert "Decided by the rule’s check" in text


def test_each_model_step_holds_the_exact_request(owner, url, tax_rule, hosted, model, read):
    path = hosted("What is the price?", calls(call("lookup_order")), "It is $5.")
    for index, sent in zip((2, 4), model.requests, strict=True):
        assert json.loads(owner.client.get(url(f"{path}/steps/{index}/request")).content) == sent
    assert in_order(read(path, step=2), "The exact prompt", "You help customers", "before tax.", "the price?")


def test_a_rule_that_fired_on_a_call_is_listed_above_the_calls(add_lookup_rule, play, read):
    add_lookup_rule()
    turn = play("Refund me")
    turn.call("issue_refund", ORDER)
    path = f"traces/{turn.reply().trace_id}"
    assert in_order(read(path), "Look it up first Ignored", "issue_refund Blocked", "Reply", "Prevented")
    assert in_order(read(path, step=2), "Blocked", "lookup_order", "Arguments", '"order_id": "A1"')


def test_a_held_call_shows_its_decision_and_links_to_it(add_lookup_rule, play, reviewer, url, read):
    add_lookup_rule("approve")
    turn = play("Refund me")
    attempt = turn.call("issue_refund", ORDER)
    reject(actor=reviewer.actor, approval_id=attempt.approval_id, reason="Past the 30-day window")
    path = f"traces/{turn.reply().trace_id}"
    assert "Reviewer rejected it: “Past the 30-day window”" in read(path, step=2)
    assert f"/approvals/{attempt.approval_id}" in reviewer.client.get(url(path), {"step": 2}).text


def test_it_opens_on_the_first_error(play, read):
    turn = play("Where is it?")
    turn.call("lookup_order", {"order_id": "A1"}, {"error": "The warehouse is offline"})
    fail_turn(turn.turn, "The model hung up")
    assert "The warehouse is offline" in read(f"traces/{turn.generation.trace_id}", step="nonsense")


def test_overridden_rules_and_those_in_context_are_told_apart(add_rule, play, read):
    add_rule("Offer a voucher", "refund")
    add_rule("Offer cash", "refund", priority="high")
    add_rule("Be careful with cards", "card", priority="high")
    text = read(f"traces/{play('A refund, please').reply().trace_id}")
    assert "Overridden by Offer cash , so it was left out of the prompt" in text
    assert in_order(text, "In context without firing 1", "Be careful with cards", "always in context")


def test_a_near_miss_shows_its_score_and_its_rival(add_rule, play, read):
    add_rule("Refunds", REFUNDS)
    add_rule("Refund status", {"type": "semantic", "text": "the user asks about the status of their refund"})
    add_rule("Opening hours", {"type": "semantic", "text": "the user asks about opening hours"})
    text = read(f"traces/{play('What is the status of my refund?').reply().trace_id}")
    assert re.search(r"Near misses.*Refunds In context It lost to Refund status \. Score 0\.\d\d", text)
    assert in_order(text, "Opening hours", "not close enough")


def test_every_rule_that_stayed_silent_is_explained(actor, add_rule, play, read):
    refund = {"type": "tool", "tools": ["issue_refund"]}
    add_rule("A", "warranty")
    add_rule("B", "refund", scope={"tenant": "acme"})
    add_rule("C", "money", status="inactive")
    add_rule("D", refund | {"when": "args.amount > 200"})
    add_rule("E", {"type": "tool", "tools": ["cancel_order"]})
    add_rule("F", {"type": "event", "name": "tool.failed"})
    add_rule("G", {"type": "semantic", "text": "the user asks about opening hours"})
    add_rule("H", refund)
    turn = play("I want a refund of my money")
    turn.call("issue_refund", ORDER)
    path = f"traces/{turn.reply().trace_id}/why"
    later = add_rule("I", "want")

    text = read(path)
    for explanation in [
        'does not mention "warranty"',
        "It is for the tenant “acme”, and this turn had none",
        "The rule is inactive",
        "it is not true that amount is over 200",
        "It waits for cancel_order; the agent called issue_refund",
        "The event tool.failed did not occur",
        "not close enough",
        "It did fire",
    ]:
        assert explanation in text
    assert in_order(read(path, rule=later.id), "Would fire now", "written after this turn")


def test_the_trace_keeps_the_wording_that_fired(actor, tax_rule, quote_price, read):
    path = f"traces/{quote_price(True).trace_id}"
    update_rule(actor=actor, rule_id=tax_rule.id, fields={"action": "Something else."})
    delete_rule(actor=actor, rule_id=tax_rule.id)
    assert in_order(read(path), "(deleted)", "Version 1, since changed", "Say that prices are before tax.")


def test_a_long_result_is_previewed_and_downloaded_whole(owner, url, play):
    turn, result = play("Where is it?"), "<script>é" * 50_000
    turn.call("lookup_order", {"order_id": "A1"}, result)
    path = url(f"traces/{turn.reply().trace_id}")
    page = owner.client.get(path, {"step": 2}).text
    assert len(page) < 50_000
    assert "<script>é" not in page

    download = owner.client.get(f"{path}/steps/2/result")
    assert download.text == result
    assert download["Content-Disposition"].startswith("attachment")
    assert owner.client.get(f"{path}/steps/99/result").status_code == 404


def test_an_erased_turn_keeps_its_steps_and_verdicts_but_no_words(api, tax_rule, hosted_agent, model, read):
    model.say(calls(call("lookup_order", {"note": "Zanzibar"})), "Zanzibar costs $5.")
    body = {"messages": [{"role": "user", "content": "The price to Zanzibar?"}], "end_user": "ana"}
    path = "traces/" + api.post(f"agents/{hosted_agent.id}/generate?wait=true", body)["trace_id"]
    api.post("end-users/erase", {"end_user": "ana"})

    pages = [read(path, step=index) for index in range(6)] + [read(f"{path}/why"), read("traces")]
    assert not any("Zanzibar" in text for text in pages)
    assert in_order(pages[3], "was erased", "Mention tax Ignored", "lookup_order Failed", "Allowed")


def test_a_step_of_an_unknown_kind_is_shown_as_json(play, read):
    turn = Turn(play().reply())
    turn.add_step("plugin.note", "A note", {"colour": "teal"})
    turn.flush()
    assert '"colour": "teal"' in read(f"traces/{turn.generation.trace_id}", step=3)


def test_its_queries_do_not_grow_with_its_calls(owner, url, add_lookup_rule, play, count_queries):
    add_lookup_rule()

    def queries(count):
        turn = play("Refund me")
        for number in range(count):
            turn.call("issue_refund", ORDER | {"amount": number})
        return count_queries(owner, url(f"traces/{turn.reply().trace_id}"))

    assert queries(2) == queries(50)


def test_the_panel_polls_until_the_turn_has_settled(tax_rule, play, owner, url, time_machine):
    turn = play("What is the price?")
    path = url(f"traces/{turn.generation.trace_id}/panel")
    assert "every 1s" in owner.client.get(path).text
    turn.reply("$5")
    time_machine.move_to(turn.generation.completed_at.timestamp() + 120)
    text = owner.client.get(path).text
    assert "Ignored" in text
    assert "hx-trigger" not in text


def test_a_reviewer_corrects_a_verdict_and_a_viewer_cannot(
    reviewer, viewer, url, tax_rule, quote_price, read
):
    turn = quote_price(False)
    path = url(f"firings/{turn.firings.get().id}/verdict")
    assert "Correct the verdict" not in read(f"traces/{turn.trace_id}", viewer)
    assert viewer.client.post(path, {"verdict": "followed"}).status_code == 403

    reviewer.client.post(path, {"verdict": "followed"})
    assert in_order(
        read(f"traces/{turn.trace_id}"), "Followed", "The check had said “ignored”", "by Reviewer"
    )


@pytest.mark.parametrize(
    ("message", "should_fire"), [("I would like a refund", "no"), ("This thing is useless to me", "yes")]
)
def test_teaching_from_a_trace_changes_what_fires(owner, url, add_rule, play, message, should_fire):
    rule, turn = add_rule("Refunds", REFUNDS), play(message).reply()
    assert turn.firings.exists() == (should_fire == "no")
    owner.client.post(url(f"traces/{turn.trace_id}/teach"), {"rule_id": rule.id, "should_fire": should_fire})
    assert play(message).reply().firings.exists() == (should_fire == "yes")


def test_a_reviewers_teaching_is_a_proposal(reviewer, url, add_rule, play):
    rule, turn = add_rule("Refunds", REFUNDS), play("I would like a refund").reply()
    reviewer.client.post(url(f"traces/{turn.trace_id}/teach"), {"rule_id": rule.id, "should_fire": "no"})
    rule.refresh_from_db()
    assert rule.trigger["counter_examples"] == []
    assert Approval.objects.get().proposed_rule["trigger"]["counter_examples"] == ["I would like a refund"]


def test_a_global_rule_that_was_taken_back_shows_its_new_title_in_no_other_project(
    superadmin, outsider, play, read
):
    home, everywhere = user_actor(superadmin.user, outsider.project.id), {"scope": {"global": True}}
    fired = {"trigger": {"type": "always"}, "action": "Be brief."}
    in_context = {
        "trigger": {"type": "keyword", "phrases": ["zebra"]},
        "action": "Be kind.",
        "priority": "high",
    }
    rules = [create_rule(actor=home, fields=fields | everywhere) for fields in (fired, in_context)]
    trace = f"traces/{play('Hello').turn.generation.trace_id}"
    assert in_order(read(trace), "Be brief", "Be kind")

    for rule in rules:
        update_rule(actor=home, rule_id=rule.id, fields={"scope": {}, "title": "Our own margin"})

    assert "Our own margin" not in read(trace)
    assert "Our own margin" not in read(f"{trace}/panel")
    assert "Be brief." in read(trace)  # what the agent was told here
