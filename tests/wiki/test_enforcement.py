"""Rules in live turns, and the same rules backtested on those turns."""

from dataclasses import replace
from datetime import timedelta

import pytest

from naturali.core import clock
from naturali.embeddings import EmbedderUnavailable
from naturali.turns import pipeline
from naturali.turns.messages import tool_definition
from tests.support.turns import SHOP_TOOLS
from wiki.engine.spec import read_rule
from wiki.models import Firing, ProceduralRule, TurnVectors
from wiki.runtime import encoding, rulesets
from wiki.services.rules import create_rule, delete_rule, update_rule
from wiki.trials.backtest import backtest_every_rule, backtest_rule

ON_REFUND = {"type": "tool", "tools": ["issue_refund"]}
MENTIONS_REFUND = {"type": "keyword", "phrases": ["refund"]}
ASKS_FOR_REFUND = {"type": "semantic", "text": "the user asks for a refund"}
LOOK_FIRST = {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]}
ORDER, REFUND = {"order_id": "A"}, {"order_id": "A", "amount": 240}


@pytest.fixture
def rule(actor):
    def rule(trigger, action="Look up the order first.", **fields):
        return create_rule(actor=actor, fields={"trigger": trigger, "action": action, **fields})

    return rule


def verdicts(turn):
    return list(turn.generation.firings.order_by("created_at").values_list("verdict", "prevented"))


def step(turn):
    return turn.generation.steps.filter(kind="wiki.rules").first()


def test_a_blocked_call_is_told_what_to_do_first_and_then_passes(rule, play):
    rule(ON_REFUND, check=LOOK_FIRST, mode="block")
    turn = play()
    refused = turn.call("issue_refund", REFUND)
    turn.call("lookup_order", ORDER)
    assert (refused.decision, turn.call("issue_refund", REFUND).decision) == ("block", "allow")
    assert (
        refused.reason
        == 'No call to lookup_order with order_id "A" came first. Rule: Look up the order first.'
    )
    assert verdicts(turn) == [("ignored", True), ("followed", False)]


def test_a_lookup_of_another_order_or_a_failed_or_parallel_one_is_not_enough(rule, play):
    rule(ON_REFUND, check=LOOK_FIRST, mode="block")
    other, failed, parallel = play(), play(), play()
    other.call("lookup_order", {"order_id": "B"})
    failed.call("lookup_order", ORDER, "Error: not found")
    parallel.call("lookup_order", ORDER, parallel_calls=2)
    attempts = [other.gate("issue_refund", REFUND), failed.gate("issue_refund", REFUND)]
    attempts.append(parallel.gate("issue_refund", REFUND, parallel_calls=2))
    assert [attempt.decision for attempt in attempts] == ["block"] * 3


def test_once_per_order_spans_the_conversation_and_allows_a_retry(rule, play):
    rule(ON_REFUND, check={"type": "at_most", "count": 1, "per": ["order_id"]}, mode="block")
    decisions = []
    for result in ({"error": "timeout"}, "ok", "ok"):
        turn = play(conversation="chat")
        decisions.append(turn.call("issue_refund", REFUND, result).decision)
        turn.reply()
    assert decisions == ["allow", "allow", "block"]


@pytest.mark.parametrize("mode", ["approve", "block"])
def test_no_amount_slips_through(rule, play, mode):
    rule(ON_REFUND | {"when": "args.amount > 200"}, mode=mode)
    turn = play()
    sent = [{"amount": 240}, {"amount": 240.5}, {"amount": "240"}, {}, "{not json"]
    assert not any(turn.gate("issue_refund", arguments).made for arguments in sent)
    assert turn.gate("issue_refund", {"amount": "20"}).decision == "allow"


def test_the_strictest_rule_wins_and_overriding_lifts_no_gate(rule, play):
    rule(ON_REFUND, "Ask first.", mode="approve")
    ban = rule(ON_REFUND, "Never refund.", mode="block", priority="low")
    boss = rule(MENTIONS_REFUND, "Refund at once.", priority="high", conflicts_with=[ban.id])
    turn = play("A refund, please")
    assert "Never refund." not in turn.instructions
    assert turn.gate("issue_refund", REFUND).decision == "block"
    assert Firing.objects.get(rule=ban).overridden_by == boss


def test_a_call_that_skipped_the_gate_breaks_an_approval_rule(rule, play):
    rule(ON_REFUND, mode="approve")
    turn, call = (
        play(),
        {"id": "1", "type": "function", "function": {"name": "issue_refund", "arguments": "{}"}},
    )
    pipeline.complete_turn(turn.turn, [{"role": "assistant", "content": None, "tool_calls": [call]}])
    assert verdicts(turn) == [("ignored", False)]


def test_an_observed_rule_is_judged_but_never_given(rule, play):
    rule(MENTIONS_REFUND, check={"type": "says", "phrases": ["sorry"]}, mode="observe")
    turn = play("A refund, please")
    firing = turn.reply("No.").firings.get()
    assert (turn.instructions, firing.injected, firing.verdict) == ("", False, "ignored")


def test_a_reply_is_judged_by_the_revision_that_fired(rule, play, actor):
    saved = rule(MENTIONS_REFUND, check={"type": "says", "phrases": ["sorry"]})
    turn = play("A refund, please")
    update_rule(actor=actor, rule_id=saved.id, fields={"check": {"type": "never_says", "phrases": ["sorry"]}})
    firing = turn.reply("Sorry about that.").firings.get()
    assert (firing.rule_version, firing.verdict, firing.decided_by) == (1, "followed", "check")


def test_a_remark_beside_a_tool_call_counts_as_said(rule, play):
    rule({"type": "always"}, check={"type": "never_says", "phrases": ["guarantee"]})
    turn = play()
    turn.call("lookup_order", ORDER, assistant_text="I guarantee it will arrive.")
    assert turn.reply().firings.get().verdict == "ignored"


def test_a_failed_tool_adds_its_event_rule_once(rule, play):
    rule({"type": "event", "name": "tool.failed"}, "Apologise.")
    turn = play()
    for _ in range(2):
        turn.call("lookup_order", ORDER, {"error": "down"})
    assert turn.instructions.count("When a tool call fails: Apologise.") == 1
    assert turn.reply().firings.get().verdict == "unchecked"


def test_every_change_applies_on_the_next_turn(rule, play, actor):
    assert play("refund").instructions == ""
    saved = rule(MENTIONS_REFUND, "First.")
    assert "First." in play("refund").instructions
    for fields, expected in [
        ({"action": "Second."}, True),
        ({"status": "inactive"}, False),
        ({"status": "active"}, True),
    ]:
        update_rule(actor=actor, rule_id=saved.id, fields=fields)
        assert ("Second." in play("refund").instructions) == expected
    delete_rule(actor=actor, rule_id=saved.id)
    assert play("refund").instructions == ""


def test_another_projects_rule_applies_only_if_global(play, outsider, superadmin):
    play()
    elsewhere = replace(superadmin.actor, project_id=outsider.project.id)
    for action, scope in [("Theirs.", {}), ("Everyone's.", {"global": True})]:
        create_rule(actor=elsewhere, fields={"trigger": {"type": "always"}, "action": action, "scope": scope})
    given = play().instructions
    assert ("Theirs." in given, "Everyone's." in given) == (False, True)


def test_unchanged_rules_cost_one_query_and_a_new_process_embeds_none(
    rule, project, django_assert_num_queries
):
    rule(ASKS_FOR_REFUND)
    encoder = encoding.load_encoder()
    rulesets.load_rules(project.id, encoder)
    with django_assert_num_queries(1):
        rulesets.load_rules(project.id, encoder)
    ProceduralRule.objects.update(vectors=bytes(len(ProceduralRule.objects.get().vectors)))
    rulesets._slots.clear()
    [stored] = rulesets.load_rules(project.id, encoder).vectors.values()
    assert not stored.any()


def test_an_embedder_outage_shows_in_the_trace_and_ends_by_itself(rule, play, monkeypatch):
    def unavailable():
        raise EmbedderUnavailable("down")

    rule(ASKS_FOR_REFUND)
    with monkeypatch.context() as patch:
        patch.setattr(encoding, "get_embedder", unavailable)
        turn = play("I want my money back")
    assert "When the user asks for a refund" in turn.instructions
    assert (verdicts(turn), step(turn).failed) == ([], True)
    assert len(verdicts(play("I want my money back"))) == 1


def test_a_backtest_agrees_with_the_live_turns(rule, play, project):
    rules = [
        rule(ON_REFUND, check=LOOK_FIRST, mode="block"),
        rule(ASKS_FOR_REFUND, check={"type": "calls", "tools": ["lookup_order"], "within": "turn"}),
        rule({"type": "semantic", "text": "the user asks how long a refund takes"}, "Say five days."),
        rule(MENTIONS_REFUND, "Apologise.", check={"type": "says", "phrases": ["sorry"]}),
    ]
    script = [("I want a refund", ["issue_refund"]), ("How long does a refund take?", ["lookup_order"])]
    for message, tools in [*script, ("Give me my money back", ["issue_refund"]), ("Hello", [])]:
        turn = play(message, conversation="chat")
        for tool in tools:
            turn.call(tool, REFUND)
        turn.reply("Sorry." if "long" in message else "Done.")
    at_once = list(backtest_every_rule(project.id))[-1].results
    for saved in rules:
        live = sorted(saved.firings.values_list("generation_id", "verdict"))
        result = backtest_rule(project.id, saved.spec)
        assert sorted((finding.turn.id, finding.verdict) for finding in result.findings) == live != []
        assert at_once[saved.id].verdicts == result.verdicts
    assert at_once[rules[0].id].summary == "Would have fired on 2 of 4 turns and stopped 1 call."


def test_a_backtest_embeds_turns_that_another_model_embedded(play, project):
    play("I want my money back").reply()
    TurnVectors.objects.update(embedder_id="another", vectors=b"xx")
    result = backtest_rule(project.id, read_rule({"trigger": ASKS_FOR_REFUND, "action": "Be kind."}))
    assert (result.fired, result.unjudged_turns) == (1, 0)
    assert TurnVectors.objects.get().embedder_id == encoding.load_encoder().id


def test_the_backtest_api_lists_ignored_findings_first(api, play):
    skipped, careful = play(), play()
    careful.call("lookup_order", ORDER)
    for turn in (skipped, careful):
        turn.call("issue_refund", REFUND)
        turn.reply()
    draft = {"trigger": ON_REFUND, "action": "Look first.", "check": LOOK_FIRST, "mode": "approve"}
    result = api.post("rules/backtest", {"rule": draft})
    assert [result[name] for name in ("turns", "fired", "ignored", "stopped")] == [2, 2, 1, 1]
    found = [(f["generation_id"], f["message_index"], f["verdict"]) for f in result["findings"]]
    assert found == [(skipped.generation.id, 1, "ignored"), (careful.generation.id, 3, "followed")]
    assert api.post("rules/backtest", {"rule": draft, "limit": 1})["ignored"] == 0
    tomorrow = clock.iso(clock.now() + timedelta(days=1))
    assert api.post("rules/backtest", {"rule": draft, "since": tomorrow})["turns"] == 0


@pytest.mark.parametrize(
    ("body", "status", "meta"),
    [
        ({}, 400, {"missingFields": ["rule"]}),
        ({"rule": {"text": "Be kind.", "colour": 1}}, 400, {"unknownFields": ["rule.colour"]}),
        ({"rule": {"text": "Be kind."}, "rule_id": "page_1"}, 400, None),
        ({"rule": {"text": "Be kind."}, "agent_id": "agent_1"}, 400, None),
        ({"rule": {"text": 5}}, 400, None),
        ({"rule": {"text": "Be kind.", "space_id": 5}}, 400, None),
        ({"rule_id": "page_1"}, 404, None),
    ],
)
def test_a_bad_backtest_request_is_refused(api, body, status, meta):
    reply = api.post("rules/backtest", body, expect=status)
    assert reply["error"].get("meta") == meta


def test_a_keyword_fires_on_any_message_since_the_agent_last_spoke(api, play):
    rule = api.post("rules", {"trigger": {"type": "keyword", "phrases": ["refund"]}, "action": "Look first."})
    asks, nudges = ({"role": "user", "content": text} for text in ("I want a refund", "Hello?"))
    assert "Look first." in play([asks, nudges]).instructions
    later = play([asks, {"role": "assistant", "content": "Done."}, nudges]).generation
    assert (later.number, later.firings.get().since_turn) == (2, 1)  # in force, and not fired anew
    assert api.post("rules/backtest", {"rule_id": rule["id"]})["fired"] == 1


def test_the_match_api_shows_a_near_miss_and_records_nothing(api, agent_api, rule):
    saved = rule(ASKS_FOR_REFUND)
    quiet = api.post("rules/match", {"message": "When do you open?"})
    assert (quiet["firings"], [miss["rule_id"] for miss in quiet["near_misses"]]) == ([], [saved.id])
    assert quiet["near_misses"][0]["score"] < quiet["near_misses"][0]["threshold"]
    fired = api.post("rules/match", {"message": "I want my money back"})
    assert [(f["rule_id"], f["injected"], f["verdict"]) for f in fired["firings"]] == [(saved.id, True, None)]
    assert saved.action in fired["instructions"]
    assert not Firing.objects.exists()
    agent_api.post("rules/match", {"message": "Hello"}, expect=403)


def test_a_saved_semantic_rule_is_embedded_in_the_background(rule, run_jobs):
    saved = rule(ASKS_FOR_REFUND)
    run_jobs()
    assert ProceduralRule.objects.get().vectors_key == encoding.load_encoder().key_of(saved.spec.trigger)


def test_a_long_system_prompt_reaches_the_provider_first_and_unchanged(rule, api, hosted_agent, model):
    prompt = "You help customers.\r\n\n  Be exact.\t" * 400 + "The end."
    api.patch(f"agents/{hosted_agent.id}", {"instructions": prompt})
    rule(MENTIONS_REFUND, "Apologise.")
    rule({"type": "keyword", "phrases": ["invoice"]}, "Ask for the number.")
    for text in ("A refund", "An invoice"):
        model.say("Hello.")
        api.post(
            f"agents/{hosted_agent.id}/generate?wait=true", {"messages": [{"role": "user", "content": text}]}
        )
    first, second = (request["messages"] for request in model.requests)
    assert first[0]["content"].startswith(f"{prompt}\n\n") and second[0]["content"].startswith(
        f"{prompt}\n\n"
    )
    assert ("Apologise." in first[0]["content"], "Apologise." in second[0]["content"]) == (True, False)


@pytest.mark.parametrize(
    ("results", "decision"),
    [
        ([{"exit_code": 0}], "allow"),
        ([{"exit_code": 1}], "block"),
        ([{"passed": True}, {"passed": False}], "block"),
    ],
)
def test_a_step_that_reports_a_failure_is_no_success(results, decision, api, play):
    check = {"type": "called_before", "tools": ["run_linter"]}
    trigger = {"type": "tool", "tools": ["ship_release"]}
    api.post("rules", {"trigger": trigger, "action": "Lint first.", "check": check, "mode": "block"})
    turn = play("Ship it")
    for result in results:
        turn.call("run_linter", {}, result)
    assert turn.gate("ship_release", {}).decision == decision


def test_a_status_that_came_from_prose_is_compared_without_case(api, play):
    schema = {"type": "object", "properties": {"order_id": {"type": "string"}}}
    tools = [*SHOP_TOOLS, tool_definition("cancel_order", "Cancel an order.", schema)]
    play(tools=tools).reply()
    api.post("rules", {"text": "Do not cancel an order that has already shipped", "mode": "block"})
    for status, decision in {"Shipped": "block", "SHIPPED": "block", "Pending": "allow"}.items():
        turn = play(tools=tools)
        turn.call("lookup_order", ORDER, {"status": status})
        assert turn.gate("cancel_order", ORDER).decision == decision
