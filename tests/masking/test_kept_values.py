"""Who gets a real value back, and for how long."""

import json

import pytest

from approvals.forms.arguments import EditForm
from approvals.models import Approval
from naturali.agents.models import Conversation
from naturali.doors.services.importing import import_conversations
from naturali.masking.masker import Masker
from naturali.turns.models import Generation
from tests.masking.cards import (
    ARGUMENTS,
    CARD,
    DIGITS,
    OTHER_CARD,
    PASSWORD,
    SAID,
    TYPED,
    later,
    leaks,
    shows_any,
    sweep_after,
)
from tests.support.canary import columns_holding
from tests.support.http import call, calls
from tests.support.turns import Play
from tests.support.upstreams.clients import ChainedClient, MessagesClient
from tests.support.upstreams.script import Call

pytestmark = pytest.mark.django_db


def keeping(model):
    return model.objects.exclude(kept_values="", kept_since=None).count()


def mask(api, *kinds):
    api.patch(api.base, {"masked_kinds": list(kinds)})


@pytest.fixture
def play(actor, agent):
    """Under the project's setting as it is now."""

    def play(*arguments, **options):
        return Play(actor, type(agent).objects.get(pk=agent.pk), *arguments, **options)

    return play


def test_a_call_that_waits_for_weeks_is_released_with_the_real_number(api, play, rule):
    rule("approve", review={"expires_in": "30d"})
    rule(
        "block",
        "Only a card that they gave.",
        check={"type": "expression", "cel": "message.contains(args.card)"},
    )
    schema = {"type": "object", "properties": {"card": {"type": "string", "pattern": "^[0-9 ]+$"}}}
    turn = play(TYPED, tools=[{"type": "function", "function": {"name": "charge", "parameters": schema}}])
    path = f"approvals/{turn.call('charge', {'card': CARD, 'amount': 90}).approval_id}"
    turn.reply()
    sweep_after(days=29)
    with later(days=29):
        edit = api.get(path)["proposed_action"]["arguments"] | {"amount": 40, "spare": OTHER_CARD}
        api.post(f"{path}/approve", {"arguments": edit})
        assert api.post(f"{path}/release")["arguments"] == {"card": CARD, "amount": 40, "spare": OTHER_CARD}
        api.post(f"{path}/result", {"output": {"card": DIGITS}})
        api.post(f"{path}/result", {"output": {"card": DIGITS}})
    assert leaks() == set()
    sweep_after(days=31)
    assert keeping(Generation) == 0


def test_a_reviewer_edits_another_argument_on_the_card(
    api, reviewer, charging_agent, model, endpoint, rule, run_jobs
):
    rule("approve")
    model.say(calls(call("charge", ARGUMENTS)), "Wait.", "Done.")
    api.post(f"agents/{charging_agent.id}/generate?wait=true", {"messages": SAID})
    item = Approval.objects.get()
    url = f"/p/{item.project_id}/approvals/{item.id}/edit"
    typed = {field.name: field.value() or "" for field in EditForm(item)}
    with later(hours=20):
        sweep_after(hours=0)
        reviewer.client.post(url, typed | {"arguments.amount": "40", "reason": f"Not {OTHER_CARD}"})
        run_jobs()
    assert [each.json for each in endpoint.received] == [ARGUMENTS | {"amount": 40}]
    assert TYPED in model.prompt() and "[card" not in model.prompt()
    assert leaks() == set()


def test_two_reviewers_approve_an_edit_and_leave_notes(api, admin, reviewer, play, rule):
    rule("approve", review={"approvals": 2})
    turn = play(TYPED)
    path = f"approvals/{turn.call('charge', ARGUMENTS).approval_id}"
    shown = api.get(path)["proposed_action"]["arguments"]
    altered = shown | {"card": shown["card"].replace("1486", "9999")}
    assert "stands for no value" in str(
        reviewer.api.post(f"{path}/approve", {"arguments": altered}, expect=400)
    )
    reviewer.api.post(f"{path}/notes", {"text": f"She also has {OTHER_CARD}, and signs in with {PASSWORD}"})
    edit = {"arguments": shown | {"card": int(OTHER_CARD)}, "reason": f"{DIGITS} has expired"}
    pending = reviewer.api.post(f"{path}/approve", edit)["pending_arguments"]
    assert leaks() == set()
    assert not shows_any(admin.client.get(f"/p/{admin.project.id}/{path}").text)
    admin.api.post(f"{path}/approve", {"expected_arguments": pending})
    assert api.post(f"{path}/release")["arguments"] == ARGUMENTS | {"card": int(OTHER_CARD)}
    api.post(f"approvals/{turn.call('charge', {}).approval_id}/cancel", {"reason": TYPED})
    assert leaks() == set()


def test_a_later_turn_is_told_of_the_approved_call_with_the_real_number(api, agent, play, rule):
    rule("approve")
    first = play(TYPED, end_user="ana")
    api.post(f"approvals/{first.call('charge', ARGUMENTS).approval_id}/approve")
    first.reply()
    tools = [{"type": "function", "function": {"name": "charge"}}]
    body = {"agent_id": agent.id, "end_user": "ana", "tools": tools}
    begun = api.post("turns", body | {"messages": [{"role": "user", "content": "Well?"}]})
    told = json.loads(begun["context"].splitlines()[-1])["arguments"]
    answer = api.post(f"turns/{begun['id']}/tool-calls", {"id": "c", "name": "charge", "arguments": told})
    assert (answer["decision"], answer["arguments"]) == ("allow", ARGUMENTS)


def test_a_stand_in_that_another_customer_types_stays_one(api, charging_agent, model, endpoint):
    path = f"agents/{charging_agent.id}/generate?wait=true"
    model.say("Hello.")
    api.post(path, {"messages": SAID})
    copied = Generation.objects.get().user_text
    model.say(calls(call("charge", {"card": copied})), copied)
    history = [{"role": "user", "content": copied}, {"role": "assistant", "content": "Hello."}]
    answer = api.post(path, {"messages": [*history, {"role": "user", "content": copied}]})
    assert (answer["output"]["content"], endpoint.received[0].json) == (copied, {"card": copied})
    assert CARD not in model.prompt()


def test_a_turn_keeps_its_values_while_it_is_open_and_for_a_day(play):
    play(TYPED).reply(), play(TYPED), play("Nothing to mask").reply()
    sweep_after(hours=24)
    assert keeping(Generation) == 2
    sweep_after(hours=26)
    assert Generation.objects.exclude(kept_values="").get().is_open


def test_a_conversation_keeps_each_value_for_a_week_and_then_gives_the_stand_in(api, hosted_agent, model):
    path = f"conversations/{api.post('conversations', {})['id']}"
    model.otherwise = "Fine."
    for day, text in [(0, CARD), (3, OTHER_CARD), (6, "Hello"), (8, "Hello"), (11, "Hello")]:
        sweep_after(days=day)
        with later(days=day):
            api.post(f"{path}/messages", {"role": "user", "message": text})
            api.post(f"{path}/generate?wait=true", {"agent_id": hosted_agent.id})
    known = [(CARD in model.prompt(index), OTHER_CARD in model.prompt(index)) for index in (2, 3, 4)]
    assert known == [(True, True), (False, True), (False, False)]
    assert "[card ending 1486 #" in model.prompt()
    sweep_after(days=11)
    assert keeping(Conversation) == keeping(Generation) == 0


def test_erasing_an_email_address_removes_what_is_kept(api, play, rule):
    mask(api, "card", "email")
    rule("approve")
    turn = play(f"I am ana@example.com. {CARD}", end_user="ana@example.com", conversation="chat")
    turn.call("charge", {"card": CARD})
    assert "[email #" in turn.generation.user_text
    assert (keeping(Generation), keeping(Conversation)) == (1, 1)
    assert api.post("end-users/erase", {"end_user": "ana@example.com"})["turns"] == 1
    assert (keeping(Generation), keeping(Conversation)) == (0, 0)
    assert columns_holding("ana@example.com") == set()


@pytest.mark.parametrize(("before", "after"), [([], ["card", "credential"]), (["card", "credential"], [])])
def test_work_goes_on_when_masking_begins_or_ends(api, play, rule, before, after):
    """What was stored without masking is as a release without it stored it."""
    rule("approve")
    rule("block", "Once a card.", check={"type": "at_most", "count": 1, "per": ["card"], "within": "tenant"})
    mask(api, *before)
    first = play(TYPED, end_user="ana", idempotency_key="one")
    api.post(f"approvals/{first.call('charge', ARGUMENTS).approval_id}/approve")
    first.reply("Wait.")
    mask(api, *after)

    assert play(TYPED, end_user="ana", idempotency_key="one").generation == first.generation
    history = [*SAID, {"role": "assistant", "content": "Wait."}, {"role": "user", "content": "Well?"}]
    second = play(history, end_user="ana")
    assert second.generation.previous == first.generation
    assert second.call("charge", ARGUMENTS).decision == "allow"
    assert play(TYPED, end_user="ben").call("charge", {"card": DIGITS}).decision == "block"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("way", [MessagesClient, ChainedClient])
@pytest.mark.parametrize("change", ["masking begins", "values are forgotten"])
def test_a_chat_in_the_gateway_only_appends_after_a_change(api, connect, upstream, way, change):
    if change == "masking begins":
        mask(api)
    client = connect(way)
    upstream.say(Call("charge", ARGUMENTS), "Charged.", "Yes.", "Bye.")
    client.report(client.say(TYPED).calls[0], DIGITS)
    mask(api, "card", "credential")
    sweep_after(days=2)
    client.say("Really?"), client.say("Thanks")
    upstream.assert_only_appended()


@pytest.mark.parametrize("is_made_up", [False, True])
@pytest.mark.parametrize(("before", "after"), [([], ["card"]), (["card"], []), (["card"], ["card"])])
def test_an_import_is_known_again(api, actor, agent, before, after, is_made_up):
    def import_under(kinds, messages):
        mask(api, *kinds)
        recorded = {"id": str(len(messages)) * 32 if is_made_up else "chat", "id_is_made_up": is_made_up}
        fresh = type(agent).objects.get(pk=agent.pk)
        return import_conversations(
            actor=actor, agent=fresh, conversations=[recorded | {"messages": messages}]
        )

    chat = [{"role": "system", "content": CARD}, *SAID, {"role": "assistant", "content": DIGITS}]
    import_under(before, chat)
    assert import_under(after, chat).skipped == 1
    longer = [*chat, {"role": "user", "content": OTHER_CARD}, {"role": "assistant", "content": "Fine."}]
    assert import_under(after, longer).extended == 1
    assert import_under(before, longer).skipped == 1
    assert (Conversation.objects.count(), Generation.objects.count()) == (1, 2)


def test_a_new_secret_key_with_the_old_one_listed_loses_nothing(api, play, rule, settings):
    rule("approve")
    rule("block", "Once a card.", check={"type": "at_most", "count": 1, "per": ["card"], "within": "tenant"})
    first, second = (play(TYPED).call("charge", {"card": card}).approval_id for card in (CARD, OTHER_CARD))
    for id in (first, second):
        api.post(f"approvals/{id}/approve")
    api.post(f"approvals/{first}/release")
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "new"
    assert api.post(f"approvals/{second}/release")["arguments"] == {"card": OTHER_CARD}
    assert play(TYPED).call("charge", {"card": CARD}).decision == "block"


def test_a_call_whose_values_are_lost_is_not_run_with_stand_ins(api, play, rule, settings):
    rule("approve")
    path = f"approvals/{play(TYPED).call('charge', ARGUMENTS).approval_id}"
    api.post(f"{path}/approve")
    settings.SECRET_KEY = "new"
    assert api.post(f"{path}/release", expect=409)["error"]["code"] == "APPROVAL_BLOCKED"


@pytest.mark.parametrize(
    "text",
    [
        r'{"url":"https:\/\/x.test\/r?token=abcd1234efgh"}',
        r'{"say":"pin 4821 \u003cb\u003e \u00E9 \ud83d\ude00"}',
        r'{"password":"a\ud800b123"}',
    ],
)
def test_json_in_a_text_comes_back_as_it_was_escaped(text):
    masker = Masker("proj_1", ["card", "credential"])
    masked = masker.mask(text)
    assert masked != text and masker.reveal(masked) == text
