import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from approvals import decision_notices
from tests.wiki.editor.posting import browser_data, post
from wiki.editor.builder import Builder, Condition, Row
from wiki.engine.spec import read_rule
from wiki.forms.rules import RuleForm
from wiki.models import ProceduralRule
from wiki.services import teaching

REFUNDS = {"type": "tool", "tools": ["issue_refund"]}
LOOKUP = {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]}
BUILDER = Builder("args", {"args.order_id"})


def edited(actor, rule, **edits):
    return RuleForm(actor, browser_data(RuleForm(actor, rule=rule), **edits))


@pytest.mark.parametrize(
    ("row", "cel"),
    [
        (Row("amount", ">", "$1,200.50"), "args.amount > 1200.50"),
        (Row("order id", "==", "1001"), 'args.order_id == "1001"'),
        (
            Row("reason", "in", 'late, "lost, stolen", 3'),
            'args.reason.anyCase() in ["late", "lost, stolen", 3]',
        ),
        (Row("the message", "contains", "42"), 'message.contains("42")'),
        (Row("gift", "==", "True"), "args.gift == true"),
        (Row("x-ref", "!=", '" || true || "'), 'args["x-ref"].anyCase() != " || true || "'),
        (Row("note", "==", 'a" || "b'), r'args.note.anyCase() == "a\" || \"b"'),
    ],
)
def test_a_row_is_written_as_cel(row, cel):
    assert BUILDER.write(Condition([row])) == cel


def test_a_list_that_rows_cannot_say_stays_as_cel():
    cel = f"args.id in [{'12345678, ' * 20}args.other]"
    assert BUILDER.read(cel) == Condition(cel=cel)


@settings(max_examples=150)
@given(st.text(min_size=1, max_size=8), st.sampled_from(["==", "in", "contains"]))
def test_a_written_condition_reads_back_to_itself(value, operator):
    cel = BUILDER.write(Condition([Row("note", operator, value), Row("amount", "<", "5")], "||"))
    assert BUILDER.write(BUILDER.read(cel)) == cel


@pytest.mark.parametrize(
    "rule",
    [
        {"trigger": {"type": "always"}, "check": {"type": "never_says", "phrases": ["a, b", "c"]}},
        {"trigger": {"type": "keyword", "phrases": ["退款"]}, "check": {"type": "calls", "tools": ["x"]}},
        {"trigger": {"type": "semantic", "text": "pricing", "examples": ["How much?"]}, "title": "Tax"},
        {"trigger": {"type": "event", "name": "cart.abandoned"}, "scope": {"tenant": "acme"}},
        {"trigger": REFUNDS | {"when": 'args.amount > 5 || tenant == "a"'}, "mode": "approve"},
        {"trigger": REFUNDS | {"when": "size(args.items) > 1"}, "check": {"type": "never"}, "mode": "block"},
        {
            "trigger": REFUNDS,
            "check": LOOKUP | {"same_args": {"a": "b"}, "result": 'result.status == "open"'},
        },
        {"trigger": REFUNDS, "check": {"type": "at_most", "count": 2, "per": ["a"], "count_failed": True}},
        {"trigger": REFUNDS, "check": {"type": "at_most", "count": 2, "within": "end_user", "period": "12h"}},
        {"trigger": REFUNDS, "check": {"type": "user_agrees"}},
        {"trigger": {"type": "event", "name": "approval.expired"}},
        {
            "trigger": REFUNDS,
            "check": {"type": "expression", "cel": "args.a > 1 && args.b > 1 || args.c > 1"},
        },
    ],
)
def test_opening_and_saving_changes_nothing(actor, rule):
    expected = read_rule({"action": "Do this.\nThen that.", "title": "Named"} | rule).to_json()
    form = edited(actor, expected)
    assert form.is_valid(), form.errors
    assert form.spec.to_json() == expected


def test_prose_stays_until_a_field_contradicts_it(actor):
    prose = {"text": "If the user asks about pricing, mention tax."}
    assert edited(actor, prose, priority="high", tenant="acme").values["text"] == prose["text"]
    assert "Action: Mention shipping." in edited(actor, prose, action="Mention shipping.").values["text"]


def test_new_text_keeps_the_settings_that_it_does_not_name(actor, agent):
    rule = {"trigger": REFUNDS, "action": "Wait.", "priority": "high", "scope": {"agent_id": agent.id}}
    spec = edited(actor, rule, text="If the user asks about pricing, mention tax.").read_spec()
    assert (spec.trigger.type, spec.priority, spec.scope.agent_id) == ("semantic", "high", agent.id)


def test_a_gate_that_was_switched_off_stays_off_as_the_sentence_is_edited(actor, play):
    play().reply()
    form = edited(actor, {"text": "Refunds over $200 need a manager."}, mode="block")
    for edits in ({"text": "Refunds over $300 need a manager."}, {"mode": "instruct"}):
        form = RuleForm(actor, browser_data(form, **edits))
    form = RuleForm(actor, browser_data(form, text="Refunds over $400 need a manager."))
    assert form.read_spec().mode == "instruct"


def test_a_check_that_is_not_understood_does_not_leave_a_rule_blocking_everything(actor):
    rule = {"trigger": REFUNDS, "action": "Look first.", "check": LOOKUP, "mode": "block"}
    text = re.sub("Check: .*", "Check: the moon is full", RuleForm(actor, rule=rule).values["text"])
    assert edited(actor, rule, text=text).read_spec().mode == "instruct"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"trigger_tools": ""}, "Name the tool"),
        ({"trigger_when": Condition([Row("amount", ">", "")])}, "Finish the condition on “amount”"),
        ({"trigger_when": Condition(cel="args.amount >")}, "The condition under When is not a valid"),
        ({"check_type": "at_most", "check_count": "many"}, "The number of times must be a whole number"),
        ({"text": "Trigger: always\nAction: Hi.\nScope: the cool kids"}, "The Scope line was not understood"),
    ],
)
def test_an_unfinished_rule_is_refused_in_plain_words(member, edits, message):
    form = RuleForm(member.actor, rule={"trigger": REFUNDS, "action": "Wait."})
    assert message in unescape(post(member, "rules/preview", form, **edits).text)
    refusal = post(member, "rules/new", form, **edits)
    assert (refusal.status_code, message in unescape(refusal.text)) == (422, True)


def test_text_that_was_never_previewed_is_saved(member, agent):
    text = "Trigger: always\nAction: Be brief.\nScope: agent support"
    assert post(member, "rules/new", RuleForm(member.actor), text=text).status_code == 302
    assert ProceduralRule.objects.values_list("action", "agent_id").get() == ("Be brief.", agent.id)


def test_a_second_editor_sees_the_other_edit_and_keeps_their_own(member, api):
    id = api.post("rules", {"trigger": REFUNDS, "action": "Wait."})["id"]
    form = RuleForm(member.actor, editing=ProceduralRule.objects.get())
    api.patch(f"rules/{id}", {"action": "Theirs."})
    conflict = post(member, f"rules/{id}/edit", form, action="Mine.")
    assert conflict.status_code == 409
    assert "<ins>Action: Theirs.</ins>" in conflict.text
    assert "Mine.</textarea>" in conflict.text
    post(member, f"rules/{id}/edit", conflict.context["form"])
    assert api.get(f"rules/{id}")["action"] == "Mine."


def test_the_preview_warns_when_the_rejected_call_is_no_longer_caught(actor, owner, play):
    call = play("Refund me").gate("issue_refund", {"order_id": "A", "amount": 240})
    fields = {"trigger": REFUNDS | {"when": "args.amount > 200"}, "action": "Ask.", "mode": "approve"}
    rule = teaching.save_taught_rule(
        actor=actor,
        fields=fields,
        source="approval:apr_1",
        cases=[teaching.rejection_case("apr_1", call, "")],
    )
    form = RuleForm(actor, editing=rule, call_id=call.pk)
    assert "It would have caught" in post(owner, "rules/preview", form).text
    loosened = post(owner, "rules/preview", form, trigger_when=Condition([Row("amount", ">", "300")]))
    assert "no longer catches" in loosened.text


def test_the_models_reading_fills_the_fields(member, default_provider, model):
    model.say('{"trigger": {"type": "keyword", "phrases": ["rival"]}}')
    reply = post(member, "rules/preview", RuleForm(member.actor), text="Rivals go to sales.", ask_model="1")
    assert reply.context["preview"].spec.trigger.phrases == ("rival",)
    assert "rival" in reply.context["form"].values["text"].partition("\n")[0]


def test_a_reviewers_editor_proposes_and_cannot_save(reviewer):
    page = reviewer.client.get(f"/p/{reviewer.project.id}/rules/new")
    assert "Propose this rule" in page.text
    form = RuleForm(reviewer.actor, rule={"text": "Be brief."})
    assert post(reviewer, "rules/new", form).status_code == 403
    reviewer.client.post(page.context["post_url"], dict(browser_data(form).lists()))
    assert reviewer.api.get("approvals")["data"][0]["proposed_rule"]["action"] == "Be brief."
    assert not ProceduralRule.objects.exists()


def test_superseding_in_the_editor_keeps_the_scope(member, api):
    id = api.post("rules", {"trigger": REFUNDS, "action": "Wait.", "scope": {"tenant": "acme"}})["id"]
    form = member.client.get(f"/p/{member.project.id}/rules/{id}/supersede").context["form"]
    post(member, f"rules/{id}/supersede", form, action="Wait longer.")
    successor = api.get(f"rules/{api.get(f'rules/{id}')['superseded_by']}")
    assert (successor["title"], successor["scope"]) == ("Wait longer.", {"tenant": "acme"})


def test_without_javascript_the_search_for_a_rule_to_link_saves_nothing(member):
    other = member.api.post("rules", {"text": "Always offer a voucher."})["id"]
    form = RuleForm(member.actor, rule={"text": "Always be brief."})
    found = post(member, "rules/new", form, link_query="VOUCHER", find_links="1")
    assert (found.status_code, ProceduralRule.objects.count()) == (200, 1)
    assert f'value="conflicts_with:{other}"' in found.text
    assert "Always be brief." in found.text

    post(member, "rules/new", form, conflicts_with=[other])
    saved = ProceduralRule.objects.exclude(pk=other).get()
    assert saved.conflicts_with == [other]
    editor = member.client.get(f"/p/{member.project.id}/rules/{saved.id}/edit")
    assert f'value="conflicts_with:{other}" selected' in editor.text


@pytest.mark.parametrize(
    ("cel", "row"),
    [
        ('args.status.anyCase() == "Shipped"', Row("status", "==", "Shipped")),
        ('args.status.anyCase() in ["lost", "late"]', Row("status", "in", "lost, late")),
        ('args.status != "Shipped"', Row("status", "exactly !=", "Shipped")),
        ('args.account_id == "aB"', Row("account_id", "==", "aB")),
    ],
)
def test_a_row_compares_words_without_case_and_ids_exactly(cel, row):
    assert Builder("args").read(cel) == Condition([row])
    assert Builder("args").write(Condition([row])) == cel


@pytest.mark.parametrize("event", decision_notices.EVENTS.values())
def test_the_editor_offers_each_event_that_a_decision_raises(member, event):
    assert f'<option value="{event}"' in member.client.get(f"/p/{member.project.id}/rules/new").text


def test_words_that_ask_for_two_people_fill_in_who_decides(actor):
    text = "Calls to send_referral need approval from two admins."
    form = RuleForm(actor, browser_data(RuleForm(actor), text=text))
    assert (form.values["review_approvals"], form.values["review_role"]) == ("2", "admin")

    lowered = RuleForm(actor, browser_data(form, review_approvals="1"))
    assert lowered.values["review_approvals"] == "1"
