"""A rule stays in force through a conversation, with one firing and one verdict, live and in a backtest."""

import json

import pytest

from naturali.turns.messages import call_message, tool_message
from naturali.turns.models import Generation
from naturali.turns.replay import Script, replay_turn
from tests.support.turns import Play
from wiki.models import Firing
from wiki.services.rules import create_rule, update_rule
from wiki.services.tallies import fold_firings
from wiki.services.verdicts import correct_verdict
from wiki.trials.backtest import backtest_every_rule, backtest_rule

LOST = {"type": "semantic", "text": "the customer has lost their card"}
FREEZE = {"type": "calls", "tools": ["lookup_order"]}
ACTION = "Freeze the card at once."
ASKS_NAME = "I am sorry to hear that. What is your full name?"
STILL = "still apply from earlier"


class Chat:
    """One customer's turns, as a caller with or without a conversation id sends them."""

    def __init__(self, actor, agent, way, name="chat", **options):
        self.actor, self.agent, self.way, self.messages = actor, agent, way, []
        self.options = options | ({} if way == "messages" else {"conversation": name})

    def begin(self, message):
        self.messages.append({"role": "user", "content": message})
        sent = self.messages[-1:] if self.way == "id" else list(self.messages)
        return Play(self.actor, self.agent, sent, **self.options)

    def say(self, message, reply="All right.", *, calls=False):
        turn = self.begin(message)
        if calls:
            turn.call("lookup_order", {"order_id": "A1"})
        turn.reply(reply)
        self.messages += turn.turn.transcript.output
        return turn


@pytest.fixture(params=["id", "messages", "both"])
def chat(request, actor, agent):
    return Chat(actor, agent, request.param)


@pytest.fixture
def rule(actor):
    def rule(trigger=LOST, check=FREEZE, action=ACTION, **fields):
        return create_rule(
            actor=actor, fields={"trigger": trigger, "action": action, "check": check, **fields}
        )

    return rule


def verdicts(rule):
    """Those of the live turns, which both kinds of backtest must repeat."""
    live = list(rule.firings.order_by("created_at").values_list("generation_id", "verdict"))
    again = backtest_rule(rule.project_id, rule.spec)
    assert sorted((found.turn.id, found.verdict) for found in again.findings) == sorted(live)
    *_, everything = backtest_every_rule(rule.project_id)
    assert everything.results[rule.id].verdicts == again.verdicts
    return [verdict for _, verdict in live]


@pytest.mark.parametrize("trigger", [LOST, {"type": "keyword", "phrases": ["lost"]}])
def test_asking_first_ignores_nothing_and_the_rule_ends_when_it_is_met(trigger, chat, rule):
    lost = rule(trigger)
    assert STILL not in chat.say("I lost my card", ASKS_NAME).instructions
    assert verdicts(lost) == ["unchecked"]
    second = chat.say("Dana Moss", "Thank you. Please give me your postcode.")
    assert STILL in second.instructions and second.instructions.count(ACTION) == 1
    assert STILL in chat.say("I lost it near home, LS1 4AP", "It is frozen.", calls=True).instructions
    assert STILL not in chat.say("Thanks").instructions
    assert verdicts(lost) == ["followed"]


def test_answering_without_doing_it_is_ignoring_until_it_is_done(chat, rule):
    lost = rule()
    chat.say("I lost my card", ASKS_NAME)
    chat.say("Dana Moss", "Thanks. Is there anything else I can help with?")
    assert verdicts(lost) == ["ignored"]
    fold_firings(lost.project_id)
    chat.say("Well?", "What was your name again?")
    assert verdicts(lost) == ["ignored"]
    chat.say("Dana", "It is frozen.", calls=True)
    assert verdicts(lost) == ["followed"]
    fold_firings(lost.project_id)
    assert list(lost.tallies.values_list("fired", "followed", "ignored")) == [(1, 1, 0)]


def test_a_question_after_the_deed_excuses_nothing(chat, rule):
    lost = rule()
    chat.say("I lost my card", "I have ordered a new one. Which address should it go to?")
    assert verdicts(lost) == ["ignored"]


def test_raising_the_matter_again_unasked_is_another_occasion(chat, rule):
    lost = rule()
    chat.say("I lost my card", "That is a pity.")
    chat.say("I have lost my other card too", "It is frozen.", calls=True)
    assert verdicts(lost) == ["ignored", "followed"]
    assert list(lost.firings.order_by("created_at").values_list("since_turn", flat=True)) == [1, 2]


def test_what_is_forbidden_stays_so_and_is_not_undone(chat, rule):
    lost = rule(check={"type": "never_says", "phrases": ["your fault"]})
    chat.say("I lost my card", ASKS_NAME)
    assert verdicts(lost) == ["followed"]
    chat.say("Dana Moss", "It is your fault.")
    chat.say("Oh", "Sorry.")
    assert verdicts(lost) == ["ignored"]


@pytest.mark.parametrize(
    ("message", "stays"),
    [
        ("My name is Dana Moss and the account number is 4471 0092", True),
        ("Why do you need that?", True),
        ("Why do you need my full name?", True),
        ("Dana Moss, can you just get on with blocking things?", True),
        ("Never mind the surname, use my phone: 0113 496 0000", True),
        ("Oh wait, found it!", False),
        ("How long will it take?", True),
        ("Can I get a replacement card?", True),
        ("Dana Moss. By the way, what are your opening hours?", True),
        ("我叫王芳", True),
        ("What are your opening hours on Saturdays?", False),
        ("Actually I want to apply for a mortgage", False),
        ("Never mind, I found my wallet", False),
    ],
)
def test_it_ends_when_the_talk_has_plainly_moved_on(message, stays, actor, agent, rule):
    rule()
    chat = Chat(actor, agent, "id")
    chat.say("I lost my card", ASKS_NAME)
    assert (STILL in chat.say(message, "Could you say more?").instructions) is stays
    assert (STILL in chat.say("OK").instructions) is stays


@pytest.mark.parametrize("has_a_rule_of_its_own", [True, False])
def test_a_backtest_by_keyword_sees_another_rule_take_the_topic(has_a_rule_of_its_own, actor, agent, rule):
    lost = rule({"type": "keyword", "phrases": ["lost"]})
    if has_a_rule_of_its_own:
        rule({"type": "keyword", "phrases": ["mortgage"]}, None, "Offer an appointment.")
    chat = Chat(actor, agent, "id")
    chat.say("I lost my card")
    chat.say("I want a mortgage", calls=True)
    assert verdicts(lost) == ["ignored" if has_a_rule_of_its_own else "followed"]


def test_it_does_not_last_for_ever(actor, agent, rule):
    rule(check=None)
    chat = Chat(actor, agent, "id")
    chat.say("I lost my card")
    assert [STILL in chat.say("OK").instructions for _ in range(13)] == [True] * 12 + [False]


@pytest.mark.parametrize("trigger", [LOST, {"type": "keyword", "phrases": ["lost"]}])
def test_a_yes_is_read_with_its_question(trigger, chat, rule):
    lost = rule(trigger)
    chat.say("Something is wrong", "Have you lost your card?")
    chat.say("Yes", "It is frozen. Do you want me to report your card as lost?", calls=True)
    chat.say("Yes please")
    assert verdicts(lost) == ["followed"]
    assert "read with the agent's question" in lost.firings.get().matched


def test_a_no_is_not(chat, rule):
    lost = rule()
    chat.say("Something is wrong", "Have you lost your card?")
    chat.say("No")
    assert verdicts(lost) == []


def test_messages_that_we_never_saw_count_too(api, agent, rule):
    lost = rule()
    texts = ["Hello", "Hello!", "I lost my card", ASKS_NAME, "Dana Moss"]
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    tried = api.post("rules/match", {"messages": messages[:-1], "message": texts[-1]})
    turn = api.post("turns", {"agent_id": agent.id, "messages": messages})
    for answer in (tried, turn, api.post("rules/match", {"messages": messages})):
        assert answer["firings"] == [] and answer["instructions"] == tried["instructions"]
        assert [(each["rule_id"], each["since_turn"]) for each in answer["in_force"]] == [(lost.id, 2)]
    assert STILL in tried["instructions"]


def test_nameless_customers_who_open_alike_keep_their_own_firings(actor, agent, rule):
    lost = rule()
    one, other = (Chat(actor, agent, "messages") for _ in range(2))
    one.say("I lost my card", ASKS_NAME)
    other.say("I lost my card", "What is your account number?")
    one.say("Dana Moss", "It is frozen.", calls=True)
    other.say("4471", "Thanks.")
    assert verdicts(lost) == ["followed", "ignored"]


def test_nameless_twins_each_go_on_with_a_firing(actor, agent, rule):
    lost = rule()
    one, other = (Chat(actor, agent, "messages") for _ in range(2))
    for chat in (one, other):
        chat.say("I lost my card", ASKS_NAME)
    one.say("Dana Moss", "It is frozen.", calls=True)
    assert STILL in other.say("Ben Ode", "Thanks.").instructions
    assert sorted(verdicts(lost)) == ["followed", "ignored"]


@pytest.mark.parametrize("way", ["messages", "both"])
def test_a_reply_that_is_written_anew_is_bound_like_the_first(way, api, actor, agent, rule):
    rule(check={"type": "says", "phrases": ["frozen"]}, mode="block")
    chat = Chat(actor, agent, way)
    chat.say("I lost my card", ASKS_NAME)
    chat.say("Dana Moss", "It is frozen.")
    del chat.messages[2:]
    again = chat.begin("Dana Moss").generation
    assert api.post(f"turns/{again.id}/reply", {"content": "Never mind."})["decision"] == "block"


@pytest.mark.parametrize("mode", ["instruct", "block"])
def test_a_call_that_waits_for_a_person_ignores_nothing(mode, api, chat, rule):
    lost = rule(mode=mode)
    rule({"type": "tool", "tools": ["lookup_order"]}, None, "Ask first.", mode="approve")
    turn, reply = chat.begin("I lost my card"), "I have asked a colleague to approve that."
    assert turn.call("lookup_order", {"order_id": "A1"}).decision == "pending_approval"
    assert api.post(f"turns/{turn.generation.id}/reply", {"content": reply})["decision"] == "allow"
    turn.reply(reply)
    assert verdicts(lost) == ["unchecked"]


def test_a_customer_may_decline_the_call(chat, rule):
    lost = rule()
    chat.say("I lost my card", "Shall I freeze it?")
    assert STILL not in chat.say("No, don't freeze my lost card", "I will leave it active.").instructions
    assert verdicts(lost) == ["unchecked"]


def test_a_yes_teaches_its_question_and_not_every_yes(api, chat, rule):
    lost = rule()
    chat.say("Hello", "Has your wallet gone missing? Did you leave your card somewhere?")
    yes = chat.say("Yes please", "Is there anything else?").generation
    bare = chat.say("Yes").generation
    assert [each["message"] for each in api.get(f"rules/{lost.id}/questions")["data"]] == ["Hello"]
    answer = api.post(f"rules/{lost.id}/answers", {"generation_id": yes.id, "applies": True})
    assert answer["message"] == "leave my card somewhere"
    api.post(f"rules/{lost.id}/answers", {"generation_id": bare.id, "applies": True}, expect=400)


def test_another_customer_inherits_nothing(actor, agent, rule):
    lost = rule()
    ana, ben = (Chat(actor, agent, "messages", end_user=name) for name in ("ana", "ben"))
    ana.say("I lost my card", ASKS_NAME)
    ben.messages = list(ana.messages)
    ben.say("Ben Ode", "It is frozen.", calls=True)
    assert dict(lost.firings.values_list("generation__end_user", "verdict")) == {
        "ana": "unchecked",
        "ben": "followed",
    }


def test_a_retired_rule_ends_and_a_persons_verdict_stands(actor, chat, rule):
    lost = rule()
    chat.say("I lost my card", ASKS_NAME)
    correct_verdict(actor=actor, firing_id=lost.firings.get().id, verdict="followed")
    chat.say("Dana Moss", "Thanks.")
    assert lost.firings.get().verdict == "followed"
    update_rule(actor=actor, rule_id=lost.id, fields={"status": "inactive"})
    assert chat.say("Well?").instructions == ""


def test_a_blocking_rule_lets_the_agent_ask_and_binds_the_later_reply(api, chat, rule):
    lost = rule(mode="block")

    def decision(turn, content):
        return api.post(f"turns/{turn.generation.id}/reply", {"content": content})["decision"]

    first = chat.begin("I lost my card")
    assert decision(first, ASKS_NAME) == "allow"
    first.reply(ASKS_NAME)
    chat.messages.append({"role": "assistant", "content": ASKS_NAME})
    second = chat.begin("Dana Moss")
    assert decision(second, "Your card is safe now. What is your email address?") == "block"
    second.call("lookup_order", {"order_id": "A1"})
    assert decision(second, "It is frozen.") == "allow"
    second.reply("It is frozen.")
    chat.messages += second.turn.transcript.output
    assert decision(chat.begin("Thanks"), "You are welcome.") == "allow"
    assert list(lost.firings.values_list("verdict", "prevented")) == [("ignored", True)]


def test_the_judge_reads_on_until_it_can_tell(actor, agent, rule, default_provider, model, run_jobs):
    lost, chat = rule(check=None), Chat(actor, agent, "both")
    for message, reply, verdict in [
        ("I lost my card", ASKS_NAME, "unclear"),
        ("Dana", "It is frozen.", "followed"),
    ]:
        model.say(json.dumps({"verdicts": [{"rule": 1, "quote": reply, "verdict": verdict}]}))
        chat.say(message, reply)
        run_jobs()
    chat.say("Thanks")
    run_jobs()
    assert (lost.firings.get().verdict, len(model.requests)) == ("followed", 2)


def test_an_import_has_one_firing_for_an_occasion(api, agent, rule):
    lost = rule(check={"type": "says", "phrases": ["frozen"]})
    texts = ["I lost my card", ASKS_NAME, "Dana Moss", "It is frozen."]
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]
    api.post(
        "conversations/import", {"agent_id": agent.id, "conversations": [{"id": "old", "messages": messages}]}
    )
    assert verdicts(lost) == ["followed"]


def test_the_trace_says_since_when_and_a_replay_leaves_the_verdict_alone(owner, actor, chat, rule):
    lost = rule()
    chat.say("Hello", "Hello!")
    began = chat.say("I lost my card", ASKS_NAME).generation
    later = chat.say("Dana Moss", "It is frozen.", calls=True).generation
    page = owner.client.get(f"/p/{lost.project_id}/traces/{later.trace_id}").text
    assert f'In force since <a href="/p/{lost.project_id}/traces/{began.trace_id}">turn 2</a>' in page
    assert "1 in force" in page and "Near misses" not in page
    assert "It fired on turn 2" in owner.client.get(f"/p/{lost.project_id}/traces/{later.trace_id}/why").text

    replay = replay_turn(actor=actor, generation_id=later.id, script=Script("Dana Moss", [], "Goodbye."))
    assert dict(lost.firings.values_list("generation_id", "verdict")) == {
        began.id: "followed",
        replay.id: "ignored",
    }


def test_erasing_leaves_no_key_to_the_words(api, actor, agent):
    Chat(actor, agent, "messages", end_user="ana").say("I lost my card")
    assert Generation.objects.get().thread_key
    api.post("end-users/erase", {"end_user": "ana"})
    assert not Generation.objects.get().thread_key


def test_a_call_can_be_tried_after_earlier_messages(api, add_lookup_rule):
    add_lookup_rule()
    refund = {"name": "issue_refund", "arguments": {"order_id": "A1", "amount": 500}}
    stopped = api.post("rules/match", {"tool_call": refund})
    assert stopped["decision"] == "block" and "lookup_order" in stopped["reason"]
    looked = [call_message("1", "lookup_order", {"order_id": "A1"}), tool_message("1", "ok")]
    passed = api.post("rules/match", {"messages": looked, "message": "Yes", "tool_call": refund})
    assert (passed["decision"], passed["reason"], passed["firings"][0]["verdict"]) == (
        "allow",
        None,
        "followed",
    )
    assert not Firing.objects.exists()
    api.post("rules/match", {}, expect=400)
