"""Correct this reply, through the API and the pages."""

import pytest
from playwright.sync_api import expect

from approvals.models import Approval, Flag
from naturali.turns.services.deleting import delete_turns
from wiki.models import ProceduralRule, RuleCase

REMARK = "You shouldn’t say the price is final — always mention it’s before tax"
REPLY = "It’s $80, and the price is final."
BETTER = "It’s $80 before tax."


@pytest.fixture
def turn(play):
    play("And the scarf?", end_user="bo").reply("The scarf is $20.")
    play("What do the gloves cost?", end_user="ana").reply("They are $15 before tax.")
    play("Do you open on Sundays?").reply("We do.")
    return play("How much is the blue jacket?", end_user="ana").reply(REPLY)


@pytest.fixture
def correct(reviewer):
    def correct(turn, expect=201, **words):
        steps = reviewer.api.get(f"traces/{turn.trace_id}")["steps"]
        step = next(step["index"] for step in steps if step["kind"] == "turns.reply")
        return reviewer.api.post(f"traces/{turn.trace_id}/flags", {"step": step, **words}, expect=expect)

    return correct


@pytest.fixture
def save(correct, reviewer):
    return lambda turn, **words: reviewer.api.post(f"flags/{correct(turn, **words)['id']}/save-as-rule")


def verdicts(turn):
    return list(turn.firings.values_list("verdict", flat=True))


def test_a_remark_becomes_a_rule_that_judges_later_replies(turn, correct, reviewer, agent, play):
    flag = correct(turn, reason=REMARK)
    assert (flag["tool_name"], flag["corrected_reply"], flag["trace_id"]) == (None, None, turn.trace_id)
    draft = reviewer.api.get(f"flags/{flag['id']}/rule-draft")
    readings = [draft, *draft["alternatives"]]
    assert [(each["rule"]["trigger"]["type"], each["rule"]["check"]["type"]) for each in readings] == [
        ("reply", "says"),
        ("always", "never_says"),
        ("semantic", "says"),
    ]
    assert all(each["catches_this_reply"] and each["rule"]["mode"] == "instruct" for each in readings)
    assert draft["past_replies"] == {"tried": 3, "applied": 2, "caught": 1}
    for_ana = reviewer.api.get(f"flags/{flag['id']}/rule-draft?reach=end_user")
    assert for_ana["past_replies"] == {"tried": 1, "applied": 1, "caught": 0}

    reviewer.api.post(f"flags/{flag['id']}/save-as-rule", {"scope": {}}, expect=403)
    rule = reviewer.api.post(f"flags/{flag['id']}/save-as-rule", expect=201)
    assert (rule["source"], rule["scope"]) == (f"trace:{turn.trace_id}", {"agent_id": agent.id})
    assert "before tax" in play("Hello").instructions
    later = [play("Hm?").reply(text) for text in ("It is €9.", "It is €9 before tax.", "We are open.")]
    assert list(map(verdicts, later)) == [["ignored"], ["followed"], []]

    reviewer.api.post(f"flags/{flag['id']}/undo-save")
    assert "before tax" not in play("Hello").instructions
    assert not RuleCase.objects.exists()


def test_such_replies_are_stopped_only_if_the_reviewer_chooses(turn, correct, reviewer, api, play):
    url, decisions = f"flags/{correct(turn, reason=REMARK)['id']}", []
    for choice in ({}, {"mode": "block"}):
        reviewer.api.post(f"{url}/save-as-rule", choice)
        decisions.append(
            api.post(f"turns/{play().generation.id}/reply", {"content": "It is $9."})["decision"]
        )
        reviewer.api.post(f"{url}/undo-save")
    assert decisions == ["allow", "block"]


def test_a_rule_that_asked_the_same_and_was_ignored_is_named(save, turn, correct, play, reviewer, project):
    save(turn, reason=REMARK)
    flag = correct(play("And the hat?").reply("The hat is $9."), corrected_reply="The hat is $9 before tax.")
    assert (
        "asked this already" in reviewer.client.get(f"/p/{project.id}/approvals/{flag['id']}/readings").text
    )


def test_both_replies_are_cases_that_edits_are_tried_on(turn, save, api):
    rule = save(turn, corrected_reply=BETTER, reason=REMARK)
    assert [(case["reply"], case["expected"], case["tool_call"]) for case in rule["cases"]] == [
        (REPLY, "stop", None),
        (BETTER, "allow", None),
    ]

    def warnings(phrase):
        return api.patch(f"rules/{rule['id']}", {"check": {"type": "says", "phrases": [phrase]}})["warnings"]

    assert warnings("tax") == []
    assert "no longer catches the reply" in " ".join(warnings("80"))
    assert "would break this rule" in " ".join(warnings("plus VAT"))


def test_an_imported_reply_can_be_corrected(api, agent, reviewer):
    messages = [{"role": "user", "content": "How much?"}, {"role": "assistant", "content": "It is $5."}]
    api.post(
        "conversations/import", {"agent_id": agent.id, "conversations": [{"id": "1", "messages": messages}]}
    )
    trace = api.get(f"traces/{api.get('traces')['data'][0]['id']}")
    body = {"step": trace["steps"][-1]["index"], "corrected_reply": "It is $5 before tax."}
    flag = reviewer.api.post(f"traces/{trace['id']}/flags", body)
    assert reviewer.api.post(f"flags/{flag['id']}/save-as-rule")["check"]["phrases"] == ["before tax"]


def test_an_instruction_is_not_said_to_catch_the_reply(turn, correct, reviewer):
    draft = reviewer.api.get(f"flags/{correct(turn, reason='too rude')['id']}/rule-draft")
    assert (draft["rule"]["check"], draft["catches_this_reply"]) == (None, False)
    reviewer.api.post(f"flags/{Flag.objects.get().id}/save-as-rule", {"mode": "block"}, expect=400)


def test_a_condition_that_the_turn_does_not_meet_is_said_to_miss(turn, correct, reviewer):
    flag = correct(turn, reason='When the user mentions "refund", always say "sorry"')
    draft = reviewer.api.get(f"flags/{flag['id']}/rule-draft")
    assert not draft["catches_this_reply"]
    assert "would not have applied" in draft["warnings"][0]


def test_a_trigger_that_fired_is_used_again_so_that_both_rules_fire(api, play, save):
    situation = {"type": "semantic", "text": "the user says an item arrived damaged"}
    api.post("rules", {"trigger": situation, "action": "Apologise."})
    rule = save(play("My item arrived damaged").reply("Sorry."), reason="Should have asked for a photo")
    assert rule["trigger"]["text"] == situation["text"]
    assert len(verdicts(play("The vase arrived damaged").reply("Sorry."))) == 2


def test_a_name_from_earlier_in_the_conversation_stays_out(play, save):
    play("my name is dana moss", conversation="c").reply("Hello.")
    turn = play("Where is my parcel?", conversation="c").reply("It has shipped.")
    rule = save(turn, corrected_reply="It has shipped dana", reason="don't keep moss waiting")
    assert not any(name in f"{rule['action']} {rule['check']} {rule['title']}" for name in ("dana", "moss"))


@pytest.mark.parametrize("words", [{}, {"reason": " ?! "}, {"corrected_reply": f" {REPLY}\r\n"}])
def test_it_takes_a_remark_or_a_change(turn, correct, words):
    assert "Say what was wrong" in correct(turn, expect=400, **words)["error"]["message"]


def test_a_turn_that_said_nothing_cannot_be_corrected(play, correct):
    assert correct(play().reply(""), expect=409, reason="Rude")["error"]["code"] == "REPLY_CANNOT_BE_FLAGGED"


@pytest.mark.parametrize("is_trace_deleted", [False, True])
def test_erasing_takes_the_flag_the_cases_and_the_example(play, save, api, project, is_trace_deleted):
    turn = play("How much is jacket 88213?", end_user="ana").reply(REPLY)
    rule = save(
        turn, reason="should have offered the catalogue", corrected_reply=f"{REPLY} See the catalogue."
    )
    assert rule["trigger"]["examples"] == ["How much is jacket"]
    if is_trace_deleted:
        delete_turns(project_id=project.id, generation_ids=[turn.pk])
        assert api.patch(f"rules/{rule['id']}", {"priority": "high"})["warnings"] == []
    assert api.post("end-users/erase", {"end_user": "ana"})["rules_to_review"] == [rule["id"]]
    assert not Flag.objects.exists() and not RuleCase.objects.exists()
    assert api.get(f"rules/{rule['id']}")["trigger"]["examples"] == []


def test_only_those_who_may_review_are_asked(reviewer, viewer, project, turn):
    url = f"/p/{project.id}/traces/{turn.trace_id}?step=reply"
    assert ["Correct this reply" in each.client.get(url).text for each in (reviewer, viewer)] == [True, False]


def test_on_a_phone_a_reviewer_rewrites_the_reply_and_chooses_to_stop_such_ones(turn, reviewer, open_page):
    page = open_page(reviewer, f"traces/{turn.trace_id}", width=390, height=760, has_touch=True)
    page.get_by_role("link", name="Correct this reply").click()
    page.get_by_role("button", name="Find the rule").click()
    expect(page.get_by_text("Say what was wrong, or change")).to_be_visible()

    expect(page.get_by_label("Or change it")).to_have_value(REPLY)
    page.get_by_label("Or change it").fill("It’s $80 before tax, and the price is final.")
    page.get_by_role("button", name="Find the rule").click()
    first = page.locator(".offer-first")
    expect(first).to_contain_text("It would have caught this reply.")
    record = first.locator(".offer-record summary:visible")
    expect(record).to_have_count(1)  # each reach has one, until the stylesheet has loaded
    expect(record).to_contain_text("2 of 3 other replies, and caught 1")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    first.get_by_text("Stop such replies too").click()
    first.get_by_role("button", name="Save, and stop such replies").click()
    expect(page.locator(".offer")).to_contain_text("Saved.")
    assert ProceduralRule.objects.get().mode == "block"
    page.locator(".offer a").click()
    expect(page.get_by_text("Catches that reply")).to_be_visible()
    expect(page.get_by_text("Accepts that reply")).to_be_visible()


def test_a_reviewer_who_widens_the_rule_proposes_it(turn, correct, reviewer, open_page):
    page = open_page(reviewer, f"approvals/{correct(turn, reason=REMARK)['id']}/readings")
    page.get_by_role("button", name="Adjust first").click()
    expect(page.get_by_text("said of a reply")).to_be_visible()
    page.locator("select[name=agent_id]").evaluate("(select) => (select.value = '')")
    page.locator("button.primary[data-key]").click()
    expect(page.get_by_text("Proposed. A member will decide")).to_be_visible()
    assert Approval.objects.get().proposed_rule["check"]["phrases"] == ["before tax"]
